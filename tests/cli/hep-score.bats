# hep-score's flags, configs and files.
# shellcheck disable=SC2016,SC2086 # the stand-in expands what it is given; tables hold several words
load hep-score-helpers

@test "it answers as hep-score, hepscore and seatrial hep-score, and names the release" {
    exits 0 hepscore -V
    says "hep-score 1.5+seatrial."
    exits 0 seatrial hep-score --compat 2.0 --vers
    says "hep-score 2.0+seatrial."
    exits 0 hep-score -h
    says "--conffile" "not an official one"
}

@test "a run leaves hep-score's directory, log lines and result file" {
    config "repetitions: 3" "scaling: 10"
    scores a 4.1 4 4.05
    scored 0
    says "hepscore [INFO] Config Hash:" "Executing 3 runs of a" "Starting run2" "Final result: 20.25"
    [[ -z $output && $R =~ /HEPscore_[0-9]{2}[A-Z][a-z]{2}[0-9]{4}_[0-9]{6}$ && ! -e $R/unpack ]]
    [[ $(<"$R/Test.log") == $'output of a/run0\noutput of a/run1\noutput of a/run2' ]]
    holds '.score == 20.25 and .status == "success" and ."wl-scores" == {a: {s: 4.05, s_ref: 2}}' "$R/Test.json"
    holds '.benchmarks.a | keys_unsorted == ["version", "run0", "run1", "run2", "app", "run_info", "weight"]' "$R/Test.json"
    holds '.environment.apptainer_version == "1.3.0" and .settings.replay == false' "$R/Test.json"
    holds '(.app_info.hepscore_ver | contains("seatrial")) and .seatrial.official == false' "$R/Test.json"
    exits 0 seatrial report "$R" -f json
    holds '.score.value * 100 | round == 2025'
}

@test "the score has an interval, unless there is one run" {
    config "repetitions: 3"
    scores a 4.1 4 4.05
    scored 0
    says "95% interval: "
    holds '.seatrial | .score_low > 1.95 and .score_low < 2 and .score_high > 2.05 and .score_high < 2.1' "$R/Test.json"
    config
    scored 0
    holds '.seatrial.score_low == null' "$R/Test.json"
}

@test "HEPScore23 is built in, with each release's hash" {
    exits 2 hep-score out
    says "Config Hash: 0718925ef856be42cf925168de68e0b2521de4eb4c23c09b58509c56d0825fee"
    exits 2 hep-score --compat 2.0 out
    says "Config Hash: 768d37add92c6223ae16841c181d0152cb6978daf4d22a1077811eb08efc92fd"
}

@test "-p prints each listed config so that it reads back with the same hash" {
    mkdir empty
    for release in 1.5 2.0; do
        for name in $(hep-score --compat "$release" -l); do
            hep-score --compat "$release" -b "$name" -p >c.yaml
            exits 2 hep-score --compat "$release" -b "$name" -r -o built-in.json empty
            exits 2 hep-score -f c.yaml -r -o printed.json empty
            holds ".app_info == $(jq .app_info built-in.json)" printed.json
            ((++count))
        done
    done
    ((count == 7))
}

@test "-n is a config's name in 1.5 and a number of cores in 2.0" {
    exits 0 hep-score -n hepscore_testkv -p
    says HEPscoreTestKV
    exits 2 hep-score --compat 2.0 -n hepscore23 -p
    says "-b names a built-in config"
    exits 2 hep-score --compat 1.5 -n 2 -p
    says "1.5 does not take a number of cores"
    config
    scores a 4
    scored 0 -n 2
    holds '.settings.ncores == 2 and .seatrial.compat == "2.0"' "$R/Test.json"
    scored 0 -n 4
    holds '.settings.ncores == 0' "$R/Test.json"
}

@test "a config that only 2.0 accepts selects 2.0" {
    scores a 4
    config "registry: [dir:///images, oras://example.org/sif]"
    scored 0
    holds '.seatrial.compat == "2.0" and .settings.registry == "oras://example.org/sif"' "$R/Test.json"
    scored 1 --compat 1.5
    says "a list of registries needs --compat 2.0"
    TOP=hepscore config
    scored 0
    holds '.environment.available_cores == 4' "$R/Test.json"
    scored 1 --compat 1.5
    says "c.yaml:1:1: hep-score 1.5 does not know the key 'hepscore'"
}

@test "each release has its own command lines" {
    EACH="version: v1, ref_scores: {s: 2}, gpu: true, args: {threads: 4, -e: 010, debug: yes, quiet: no}" config "addarch: true"
    scores a 4
    local image=registry.example.org/wl/a:v1 tail="--threads|4|-e|8|--debug"
    scored 0 -v
    says "[DEBUG] a: " "singularity run -i -c -e"
    launched "singularity|run|-i|-c|-e|-B|R/a/run0:/results|-B|/tmp|--nv|docker://$image|-W|$tail"
    scored 0 -m docker -c -C
    launched "docker|run|--rm|--network=host|-v|R/a/run0:/results|--gpus|all|$image|-W|--mop|all|$tail"
    launched "docker|rmi|-f|$image"
    scored 0 -R dir:///images -n 3
    launched "singularity|run|-i|-c|-e|-B|R/a/run0:/results|-B|R/tmp:/tmp|-B|R/tmp:/var/tmp|--nv|/images/a:v1_$(uname -m)|-W|--ncores|3|$tail"
}

@test "--unsquash and -u need user namespaces, and in 2.0 --unsquash needs an ordinary user" {
    [[ $(</proc/sys/user/max_user_namespaces) != 0 ]] || skip "no user namespaces"
    config
    scores a 4
    scored 0 -S
    says "user namespaces are not usable here"
    HOST_IN_CONTAINER=0 scored 0 -S
    launched "singularity|run|-i|-c|-e|-B|R/a/run0:/results|-B|/tmp|--unsquash|-u|docker://registry.example.org/wl/a:v1|-W"
    HOST_IN_CONTAINER=0 scored 0 --compat 2.0
    run ! grep -q unsquash calls
}

@test "singularity's scratch and cache are in the results directory, and 2.0 drops inherited binds" {
    TOP=hepscore config
    echo "  options: {clean: true}" >>c.yaml
    scores a 4
    does a/run0 'mkdir -p "$APPTAINER_CACHEDIR"; echo "$SINGULARITY_TMPDIR $APPTAINER_CACHEDIR ${APPTAINER_BIND-unset}"'
    APPTAINER_BIND=/data scored 0
    grep -qx "$R/unpack $R/scache unset" "$R/Test.log"
    [[ ! -e $R/scache && ! -e $R/tmp ]]
}

@test "docker's /tmp is open to all only while in use" {
    TOP=hepscore config "container_exec: docker"
    scores a 4
    does a/run0 'stat -c %a "$results/../../tmp"; touch "$results/../../tmp/left"'
    scored 0
    grep -qx 1777 "$R/a/run0/docker_logs"
    [[ $(stat -c %a "$R/tmp") == 755 ]]
}

@test "the layout from before 1.0 has flat summaries, which no later one takes" {
    cat >c.yaml <<'YAML'
hepscore_benchmark:
  app_info: {name: Old, reference_machine: here, registry: "docker://example.org"}
  benchmarks: {a-bmk: {version: v1, ref_scores: {s: 2}, args: {-t: 1}}}
  settings: {method: geometric_mean, repetitions: 1}
YAML
    mkdir -p script/a/run0/a-123
    echo '{"copies": 1, "wl-scores": {"s": 5}, "app": {"name": "x"}}' | tee script/a/run0/{,a-123/}a_summary.json
    scored 0
    launched "singularity|run|-C|-B|R/a/run0:/results|-B|/tmp:/tmp|docker://example.org/a-bmk:v1|-t|1"
    holds '.score == 2.5 and .score_per_core > 0 and (.app_info.hash | length) == 64' "$R/Old.json"
    holds '.benchmarks."a-bmk" | .run_info == {copies: 1} and .run0.report == {"wl-scores": {s: 5}}' "$R/Old.json"
    config
    scored 2
    says "a_summary.json: no key 'report'" "this is the flat layout"
}

@test "-y writes the same result as YAML, and -o puts it anywhere" {
    config "note: [1.0e+16, '010', 'yes', .inf, 123456789012345678901234567890, '2020-01-01', \"a\\nb: é\"]"
    scores a 4
    scored 0
    exits 0 hep-score -f c.yaml -r -o /dev/stdout "$R"
    echo "$output" >found.json
    exits 0 hep-score -f c.yaml -r -y "$R"
    /usr/bin/python3 -c 'import json, sys, yaml
assert json.dumps(yaml.safe_load(open(sys.argv[1]))["hepscore_benchmark"]) + "\n" == open("found.json").read()' "$R/Test.yaml"
}

@test "exit codes 3 to 7 are 2.0's, and 1 in 1.5" {
    config
    echo "a: [" >broken.yaml
    echo "other: 1" >other.yaml
    touch file
    while IFS='|' read -r code arguments words; do
        exits "$code" hep-score --compat 2.0 $arguments
        says "$words"
        exits "$((code > 2 ? 1 : code))" hep-score $arguments
    done <<'CASES'
1|-f c.yaml -b hepscore-default out|not both
2|-f c.yaml|OUTDIR is missing
2|-m lxc out|cannot be 'lxc'
2|-f c.yaml -o absent/r.json out|absent/r.json: No such file
3|-f absent.yaml out|absent.yaml
3|-f broken.yaml out|not valid YAML
3|-b hs06 out|no built-in config 'hs06'
4|-f other.yaml out|no top-level key
5|-f c.yaml -r absent|no such directory
6|-f c.yaml file|Not a directory
7|-f c.yaml /sys/out|cannot make the directory
CASES
    [[ ! -e out && ! -e calls ]]
}

@test "a repeated key and a misspelt one only warn" {
    config "retires: 2"
    echo "    repetitions: 2" >>c.yaml
    scores a 4 4
    scored 0
    says "[WARNING] c.yaml:" "duplicate key 'repetitions'" "did you mean 'retries'?" "Executing 2 runs"
}

@test "a config may be named after one of the runner's own files" {
    scores a 4
    config "name: result"
    scored 0
    holds '.status == "success"' "$R/result.json"
    config "name: suite"
    scored 0
    holds '.status == "success"' "$R/suite-hepscore.json"
    exits 0 seatrial report "$R"
}

@test "a replay starts nothing, keeps the original, and notices another config" {
    config "repetitions: 2"
    scores a 4 5
    scored 0
    rm calls
    config "repetitions: 2" "scaling: 100"
    exits 0 hep-score -f c.yaml -r "$R"
    says "the runs were made with another config" "Final result: 225.0"
    holds '.settings.replay and ."wl-scores".a.s == 4.5' "$R/Test.json"
    holds '.score == 2.25' "$R/Test.json.orig"
    [[ ! -e calls ]]
}

@test "seatrial run and validate take a config, and score on its scale" {
    WORKLOADS="a b" config "scaling: 10"
    exits 0 seatrial validate c.yaml
    exits 0 seatrial run c.yaml --dry-run -e docker
    says "registry.example.org/wl/b:v1"
    config "repetitions: none"
    exits 2 seatrial validate c.yaml
    says "c.yaml:" "repetitions: expected a whole number"
}
