hepscore:
  benchmarks:
    a-bmk: &a {version: v1, ref_scores: {s: 2.5, t: 1e3}, weight: "2", gpu: true, args: {n: 0x10, x: a b, d: yes}}
    b-bmk: {<<: *a, registry: ["dir:///images"], results_file: out/b.json}
    .off: ~
  settings: {name: T, reference_machine: m, registry: "docker://example.org", method: geometric_mean,
             repetitions: 3, retries: 1, scaling: 1.0e+3, addarch: true, odd: {10: 123456789012345678901234, 9: .nan}}
  options: {clean: true, ncores: 3, container_uri: dir, registry: "dir:///other"}
