hepscore_benchmark:
  app_info: {name: Old, reference_machine: m, registry: "docker://example.org"}
  benchmarks: {a-bmk: {version: v1, ref_scores: {s: 2}, args: {-t: 1}}}
  settings: {method: geometric_mean, repetitions: 1, container_exec: docker, continue_fail: 0}
