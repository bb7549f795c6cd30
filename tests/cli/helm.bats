#!/usr/bin/env bats
# seatrial suites --from-helm.
# Left out of `make test`, to keep that short.
# shellcheck disable=SC2016,SC2154 # single-quoted text is for jq; bats sets stderr
load helpers

SEEDS=$ROOT/tests/fuzz/seeds/helm

# translate VALUES: leaves the warnings in $stderr, and the suite as it resolves in suite.json.
translate() {
    exits 0 seatrial suites --from-helm "$1"
    echo "$output" >suite.yaml
    "$ROOT/tests/cli/conforms.py" "$ROOT/schemas/suite.schema.json" suite.yaml
    /usr/bin/python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' <suite.yaml >suite.json
    output=
}

@test "pts values become a workload for each benchmark, over the chart's defaults" {
    translate "$SEEDS/pts.yaml"
    holds '.engine == "kubernetes" and .interference == "all"' suite.json
    holds '.workloads["pts-stream"] | .matrix.test == ["pts/stream"] and .image == "registry.test/pts:10"
        and .copies == 2 and .repeat == 3 and .resources == {cpus: "2"} and .reader == "phoronix"
        and .pod == {node_selector: {pool: "010"}, requests: {cpu: "1", memory: "8Gi"}, limits: {"ephemeral-storage": "1Gi"}}
        and .mounts[0].source == "/srv/pts" and (.mounts[0].target as $t | .env.PHORONIX_STATE | startswith($t))' suite.json
    holds '.workloads["pts-clpeak"] | .copies == 1 and .resources.gpus == 1' suite.json
    says "pts.yaml:3:38: 'parallelism' never applied in full" "'existingClaim' never applied, since hostPath wins" \
        "'tolerations' never applied" "'config' is left out"
    [[ $(grep -c ^warning <<<"$stderr") == 4 ]]
}

@test "without resources.manage the pts chart gave no limits and no GPU" {
    sed 's/manage: true/manage: no/' "$SEEDS/pts.yaml" >values.yaml
    translate values.yaml
    says "'limits' never applied, since manage is false" "'gpuType' never asked for a GPU"
    holds '[.workloads[].resources] == [null, {gpus: 1, gpu_vendor: "nvidia"}]' suite.json
}

@test "openalpr values get the limits and copies that the chart ignored, and their text stays text" {
    translate "$SEEDS/openalpr.yaml"
    says "openalpr.yaml:6:3: 'max' never applied" "'parallelism' never applied" "'image' could not be pulled" \
        "'burst' never applied" "left the GPU idle"
    holds '.workloads.openalpr | .image == "team/alpr:latest-3.3.1-16.04-cuda-2" and .copies == 3
        and .resources == {cpus: "2", memory: "2Gi", gpus: 1, gpu_vendor: "nvidia"} and .mounts[0].claim == "pictures"
        and .matrix.images == ["/data/cars"] and .matrix.detector == ["morphcpu"]
        and (.files["openalpr.conf"] | contains("\\{{threads}} \"#$HOME\n"))' suite.json
    exits 0 seatrial run suite.yaml --dry-run
    says claimName pictures /data/cars nvidia.com/gpu
}

@test "values as an editor on Windows saves them give the same suite" {
    seatrial suites --from-helm "$SEEDS/openalpr.yaml" >plain.yaml
    sed 's/$/\r/' "$SEEDS/openalpr.yaml" | iconv -t UTF-16 >values.yaml
    seatrial suites --from-helm values.yaml | cmp - plain.yaml
}

@test "values that make no suite are refused with their place, and nothing is printed" {
    while IFS='|' read -r values message; do
        echo "$values" >values.yaml
        exits 2 seatrial suites --from-helm values.yaml
        says "$message"
        [[ -z $output ]]
    done <<'END'
replicas: 2|values.yaml:1:1: these are not values of the pts chart or the openalpr chart
benchmarks: []|expected 1 to 200 benchmarks
benchmarks: [pts/x264]|values.yaml:1:14: each benchmark needs a test's name
benchmarks: [{name: a/b}, {name: A/B}]|values.yaml:1:27: each benchmark needs a test's name, and a different one
benchmarks: [{name: a, completions: 0}]|values.yaml:1:37: completions:
{benchmarks: [{name: a}], persistence: {hostPath: true}}|expected false or an absolute path
{gpuType: cpu, resources: [1]}|resources: expected a mapping, found a list
{gpuType: cpu, resources: {limits: {memory: 4GB}}}|values.yaml:1:45: memory:
{gpuType: cpu, resources: {limits: {memory: 8m}}}|these values make no valid suite: memory
END
}

@test "the charts' own values files translate, and their traps are named" {
    need_data clusters/helm
    for file in "$DATA"/clusters/helm/*.values.yaml; do
        translate "$file"
        case ${file##*/} in
        pts.*) holds '[.workloads[] | [.copies, .repeat, .resources.cpus]] == [[1, 3, "4000m"], [2, 1, "4000m"]]' suite.json ;;
        pts-*) says "'limits' never applied, since manage is false" ;;
        openalpr.*) says "'limit' never applied" ;;
        *parallel*) says "'parallelism' never applied" && holds '.workloads.openalpr.copies == 12' suite.json ;;
        *) says "'max' never applied" "'image' could not be pulled" && never_says "'parallelism'" ;;
        esac
    done
}
