#!/usr/bin/env bats
# What hep-score mode adds for a site: engine arguments, slots, and the score per core and per watt.
# Left out of `make test`, to keep that short.
# shellcheck disable=SC2016 # single-quoted text is for jq and the workloads
load hep-score-helpers

IMAGE=docker://registry.example.org/wl/a:v1
BINDS='-i|-c|-e|-B|R/a/run0:/results|-B|/tmp'

hash_of_result() { jq -r .app_info.config_hash "$R/Test.json"; }

@test "engine arguments come from the options, the settings, the workload and the command line" {
    scores a 8
    config
    scored 0
    plain=$(hash_of_result)
    echo '  options: {engine_args: -B "/a b"}' >>c.yaml
    scored 0 --engine-args '--env X=1' --engine-args=--nv
    launched "singularity|run|$BINDS|-B|/a b|--env|X=1|--nv|$IMAGE|-W"
    [[ $(hash_of_result) == "$plain" ]]
    holds '.seatrial.engine_args == {a: ["-B", "/a b", "--env", "X=1", "--nv"]}' "$R/Test.json"

    EACH='version: v1, ref_scores: {s: 2}, engine_args: {singularity: [--nv], docker: [--gpus, all]}' config 'engine_args: [-q]'
    scored 0
    launched "singularity|run|$BINDS|-q|--nv|$IMAGE|-W"
    scored 0 -m docker
    launched "docker|run|--rm|--network=host|-v|R/a/run0:/results|-q|--gpus|all|${IMAGE#*//}|-W"
    exits 0 seatrial run c.yaml --dry-run --json
    holds '.suite.workloads.a.engine_args.apptainer == ["-q", "--nv"]'
}

@test "engine arguments that cannot act are named" {
    for case in "{dokcer: [-q]}|did you mean 'docker'" "[nv]|expected the engine's options" '"-B \"a"|expected the'; do
        config "engine_args: ${case%|*}"
        exits 1 hep-score -f c.yaml out
        says "${case#*|}"
    done
    exits 2 hep-score -f c.yaml --engine-args 'nv' out
    scores a 8
    config
    echo '  engine_args: [--nv]' >>c.yaml
    scored 0
    says "engine_args has no effect here" "move it under options"
}

@test "in a slot 2.0 loads that many cores, as -n does, and a replay elsewhere agrees" {
    scores a 8
    TOP=hepscore config
    scored 0 -n 2
    wanted=$(hash_of_result)
    SLURM_CPUS_PER_TASK=2 scored 0
    grep -q -- $'--ncores\0372' calls
    for _ in run replay; do
        [[ $(hash_of_result) == "$wanted" ]]
        holds '.score == 4 and .seatrial.score_per_core == 2 and (.seatrial.cores.basis | test("SLURM_CPUS_PER_TASK"))
               and (has("score_per_core") | not)' "$R/Test.json"
        exits 0 hep-score -f c.yaml -r "$R"
    done
    SLURM_CPUS_PER_TASK=2 scored 0 -n 3
    says 'will load 3 CPUs, and $SLURM_CPUS_PER_TASK declares a slot of 2'
}

@test "in a slot 1.5 narrows its CPUs and keeps its hash, and gives the score per core and per watt" {
    unset HOST_CORES
    (($(nproc) > 1)) || skip "only one CPU"
    scores a 8
    config
    scored 0
    plain=$(hash_of_result)
    does a/run0 "nproc >$PWD/cpus; : >$PWD/readings; until [ \$(wc -l <$PWD/readings) -ge 2 ]; do sleep 0.02; done"
    SLURM_CPUS_ON_NODE=1 scored 0 --timeout 1m --tag site=CERN --power-command "echo >>$PWD/readings; echo 200"
    [[ $(<cpus) == 1 && $(hash_of_result) == "$plain" ]]
    says "Score per core: 4.000, over 1 core (the batch slot" "Score per watt: 0.02000, over 200 watts"
    holds '.seatrial | .score_per_core == 4 and .score_per_watt == 0.02 and .tags == {site: "CERN"}' "$R/Test.json"
    exits 0 seatrial report "$R" -f ndjson
    says "\"config_hash\": \"$plain\"" '"tag_site": "CERN"' '"cores": 1.0'
    rm script/a/run0.sh
    scored 0 -m docker --threads 1
    grep -qE -- $'--cpuset-cpus=[0-9]+\037' calls
}
