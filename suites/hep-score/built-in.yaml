# The configs that each release of hep-score knows by name. Every value reaches the config hash, its
# type included: 1 is not 1.0.
"1.5":
  hepscore-default: &hs23
    hepscore_benchmark:
      benchmarks: &workloads
        atlas-gen_sherpa-ma-bmk: &atlas-gen
          {results_file: atlas-gen_sherpa-ma_summary.json, ref_scores: {gen: 38.58},
           weight: 1.0, version: v2.0, args: {threads: 1, events: 200}}
        atlas-reco_mt-ma-bmk: &atlas-reco
          {results_file: atlas-reco_mt-ma_summary.json, ref_scores: {reco: 9.062},
           weight: 1.0, version: v2.0, args: {threads: 4, events: 100}}
        cms-gen-sim-run3-ma-bmk: &cms-gen-sim
          {results_file: cms-gen-sim-run3-ma_summary.json, ref_scores: {gen-sim: 2.665},
           weight: 1.0, version: v1.0, args: {threads: 4, events: 20}}
        cms-reco-run3-ma-bmk: &cms-reco
          {results_file: cms-reco-run3-ma_summary.json, ref_scores: {reco: 4.814},
           weight: 1.0, version: v1.1, args: {threads: 4, events: 50}}
        lhcb-sim-run3-ma-bmk: &lhcb
          {results_file: lhcb-sim-run3-ma_summary.json, ref_scores: {sim: 1950},
           weight: 1.0, version: v1.0, args: {threads: 1, events: 10}}
        belle2-gen-sim-reco-ma-bmk: &belle2
          {results_file: belle2-gen-sim-reco-ma_summary.json, ref_scores: {gen-sim-reco: 15.4},
           weight: 1.0, version: v2.0, args: {threads: 1, events: 50}}
        alice-digi-reco-core-run3-ma-bmk: &alice
          {results_file: alice-digi-reco-core-run3-ma_summary.json, ref_scores: {digi-reco: 0.762},
           weight: 1.0, version: v2.1, args: {threads: 4, events: 10}}
      settings: &settings
        {name: HEPscore23Beta,
         reference_machine: E423521X1B04810-B Gold 6326 CPU @ 2.90GHz - 64 cores SMT ON,
         registry: &sif "oras://gitlab-registry.cern.ch/hep-benchmarks/hep-workloads-sif",
         addarch: true, method: geometric_mean, repetitions: 3, retries: 1, scaling: 1018,
         container_exec: singularity}
  hepscore23: *hs23

  hepscore-cvmfs: &hs23-cvmfs
    hepscore_benchmark:
      benchmarks: *workloads
      settings:
        <<: *settings
        registry: &cvmfs dir:///cvmfs/unpacked.cern.ch/gitlab-registry.cern.ch/hep-benchmarks/hep-workloads
  hepscore23-cvmfs: *hs23-cvmfs

  hepscore_testkv:
    hepscore_benchmark:
      settings:
        {name: HEPscoreTestKV, reference_machine: Unknown,
         registry: &docker "docker://gitlab-registry.cern.ch/hep-benchmarks/hep-workloads",
         scaling: 10, repetitions: 2, method: geometric_mean}
      benchmarks:
        atlas-kv-bmk:
          {results_file: atlas-kv_summary.json, version: ci2.0, ref_scores: {sim: 1},
           args: {events: 3, threads: 1, copies: 2, debug: true}}

"2.0":
  hepscore-default:
    hepscore:
      benchmarks: *workloads
      settings: &settings-2 {<<: *settings, name: HEPScore23, registry: [*sif, *docker, *cvmfs]}

  # Later images of the same workloads.
  hepscore-ncores:
    hepscore:
      benchmarks:
        atlas-gen_sherpa-ma-bmk:          {<<: *atlas-gen,   version: v2.1}
        atlas-reco_mt-ma-bmk:             {<<: *atlas-reco,  version: v2.3}
        cms-gen-sim-run3-ma-bmk:          {<<: *cms-gen-sim, version: v1.1}
        cms-reco-run3-ma-bmk:             {<<: *cms-reco,    version: v1.2}
        lhcb-sim-run3-ma-bmk:             {<<: *lhcb,        version: v1.1}
        belle2-gen-sim-reco-ma-bmk:       {<<: *belle2,      version: v2.2}
        alice-digi-reco-core-run3-ma-bmk: {<<: *alice,       version: v2.2}
      settings: *settings-2
