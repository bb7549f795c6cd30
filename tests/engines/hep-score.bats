# seatrial's own image as a HEP workload, in real engines.
load helpers

setup_file() {
    in_box || return 0
    cd "$BATS_FILE_TMPDIR" || return
    seatrial image build -o image.tar
    seatrial image push image.tar "$REGISTRY/hep/track:v1"
}

# config TOP-LEVEL-KEY ARGUMENTS
config() {
    cat >c.yaml <<YAML
$1:
  benchmarks:
    track: {version: v1, ref_scores: {track: 1000}, args: {workload: track, $2}}
  settings: {name: Track, reference_machine: none, registry: "docker://$REGISTRY/hep",
             method: geometric_mean, repetitions: 3, scaling: 10}
YAML
}

SHORT="particles: 64, turns: 2"

# The score is that of the median summary, which the workload itself wrote.
scored_track() {
    local median
    median=$(jq -s 'map(.report."wl-scores".track) | sort[1]' out/HEPscore_*/track/run?/track_summary.json)
    says "Final result: "
    holds ".status == \"success\" and (.score - $median / 100 | fabs) < 0.001 and .score > 0" out/HEPscore_*/Track.json
    holds "$1" out/HEPscore_*/Track.json
}

@test "hep-score 1.5 scores track in apptainer" {
    config hepscore_benchmark "$SHORT"
    APPTAINER_NO_HTTPS=1 exits 0 hep-score -f c.yaml out
    scored_track '.environment | has("apptainer_version")'
}

@test "hep-score 2.0 scores track in apptainer, and -c leaves no image" {
    config hepscore "$SHORT"
    APPTAINER_NO_HTTPS=1 exits 0 hep-score -f c.yaml -c -C -n 1 out
    scored_track '.benchmarks.track.run_info.threads == 1'
    [[ -z $(find out -name scache -o -name unpack) ]]
}

@test "hep-score scores track in docker, and -c leaves no image and no container" {
    config hepscore "$SHORT"
    exits 0 hep-score -m docker -f c.yaml -c out
    scored_track '.environment | has("docker_version")'
    [[ -z $(docker images -q "$REGISTRY/hep/track:v1") && $(docker ps -a --no-trunc) != *hep/track* ]]
}

@test "a timeout ends the container, and a missing tag is named" {
    config hepscore_benchmark "particles: 100000, turns: 100000"
    exits 2 hep-score -m docker -f c.yaml --timeout 2s out
    holds '.seatrial.reason | test("time")' out/HEPscore_*/Track.json
    [[ $(docker ps -a --no-trunc) != *hep/track* ]]
    sed -i 's/v1/v9/' c.yaml
    exits 2 hep-score -m docker -f c.yaml out
    says "hep/track:v9"
}

@test "seatrial run takes the same config to podman" {
    config hepscore "$SHORT"
    exits 0 seatrial run c.yaml -e podman --json -o run
    holds '(.score.value / .cases[0].metrics.track.value * 100 - 1 | fabs) < 1e-9'
}
