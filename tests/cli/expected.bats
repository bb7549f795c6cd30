#!/usr/bin/env bats
# --hardware, parts and levels, with workloads that only write a summary. tests/unit/acceptance.c has whole fleets.
load helpers

# suite REPORT [DEVICE]: one workload, whose summary has that as its "report".
suite() {
    printf '{"run_info": {}, "app": {"name": "%s"}, "report": %s}' "${2:-NVIDIA H200}" "$1" >summary.json
    cat >suite.yaml <<'END'
hardware: true
repeat: 1
workloads:
  w: {command: [cp, "{{suite_dir}}/summary.json", .], metrics: {fp32: {}}}
END
}

@test "a figure below its model's floor fails, until a file says that it is meant to be so" {
    suite '{"wl-scores": {"fp32": 12240}}'
    exits 1 seatrial run suite.yaml -o slow
    says "24% of the 51,000 that is expected of the H200 SXM" "floor of 30,600" "--hardware"
    conforms result slow/result.json
    says "of expected" "fp32 12,240 24%"
    holds '.cases[0].metrics.fp32.expected | .share == 0.24 and .limit == 30600' slow/result.json
    exits 2 seatrial report slow -f hardware
    says "no figure that could stand for healthy hardware"

    printf '\xef\xbb\xbf# ours\r\n\r\nmodels:\r\n  h200 sxm: {figures: {FP32: 13000}}\r\n' >ours.yaml
    exits 0 seatrial run suite.yaml --hardware ours.yaml -o capped
    says "held to the floor of the h200 sxm"
    never_says "which no gate holds"
    conforms suite capped/suite.json
    rm ours.yaml
    exits 0 seatrial report capped -f json
    holds '.verdict == "pass"'
}

@test "a figure above its model's theoretical peak is not judged" {
    suite '{"wl-scores": {"fp32": 68000}}'
    exits 0 seatrial run suite.yaml
    suite '{"wl-scores": {"fp32": 90000}}'
    exits 3 seatrial run suite.yaml
    says "fp32 is 90,000, above the theoretical peak of the H200 SXM, which is 67,000"
    never_says "the floor of"
    echo 'models: {H200 SXM: {figures: {fp32: 90000}}}' >ours.yaml
    exits 0 seatrial run suite.yaml --hardware ours.yaml

    suite '{"wl-scores": {"fp32": 50000}, "parts": {"fp32": [{"name": "a", "value": 50000}, {"name": "b", "value": 90000}]}}'
    exits 3 seatrial run suite.yaml
    says "fp32 of b is 90,000"
}

@test "a run that passed is saved as the floor of later ones" {
    suite '{"wl-scores": {"fp32": 100}}' 'Odd: \"card\" #1'
    exits 0 seatrial run suite.yaml -o first
    says "which no gate holds"
    exits 0 seatrial report first -o accepted.yaml
    exits 0 seatrial run suite.yaml --hardware accepted.yaml
    suite '{"wl-scores": {"fp32": 79}}' 'Odd: \"card\" #1'
    exits 1 seatrial run suite.yaml --hardware accepted.yaml
    suite '{"wl-scores": {"fp32": 1}}' 'Another card'
    exits 3 seatrial run suite.yaml --hardware accepted.yaml
    says "none of the hardware's figures" "Another card"
}

@test "a hardware file that could hold nothing is refused" {
    suite '{}'
    refuses() {
        echo "$1" >ours.yaml
        exits 2 seatrial run suite.yaml --hardware ours.yaml
        says ours.yaml "$2"
    }
    refuses '' "no models and no figures"
    refuses 'models: {T4: {figures: {fp33: 1}}}' "fp32"
    refuses 'figures: {w.fp64: 1}' "w.fp64"
    refuses 'figures: {fp32: {expected: 5, floor: 6}}' "would fail"
    refuses 'figures: {fp32: {floor: 6}}' "'expected' is missing"
    refuses 'figures: {fp32: -1}' "ours.yaml:1:17"
    exits 2 seatrial run suite.yaml --hardware absent.yaml
    says absent.yaml
}

@test "each part is held to its own link, and one that is malformed fails the attempt" {
    parts() { suite '{"wl-scores": {"fp32": 190}, "expect": {"fp32": {"figure": "rdma"}}, "parts": {"fp32": ['"$1"']}}'; }
    parts '{"name": "a", "value": 190, "link": 200}, {"name": "b", "value": 200, "link": 400}'
    exits 1 seatrial run suite.yaml --json
    holds '.cases[0] | (.reason | test("fp32 of b is 200.*link of 400")) and (.metrics.fp32.parts | keys) == ["a", "b"]'
    parts '{"name": "a", "value": 190, "link": 200}, {"name": "b", "value": null}'
    exits 1 seatrial run suite.yaml
    says "item 2 lacks a name or a finite value"
}

@test "a level fills in the arguments, the runs and the estimate" {
    cat >suite.yaml <<'END'
levels:
  brief: {runs: 2, without: [c], values: {time: 3s}}
  long: {runs: 4, timeout: 2h, values: {time: 10m}}
workloads:
  a: {builtin: matmul, args: [--duration, "{{time}}"]}
  b: {command: [echo], args: ['\{{time}}', "{{time}}/{{copy}}"], repeat: 1, overhead: 1s}
  c: {command: "true", repeat: 1, timeout: 1m, overhead: 1s}
END
    exits 0 seatrial run suite.yaml --dry-run
    says "at the level brief it would take about 11 s" "--duration 3s" "'{{time}}' 3s/0"
    exits 0 seatrial run suite.yaml --dry-run --level LONG --json
    holds '.estimated_seconds == 2410 and .suite.level == "long" and [.cases[] | .repeat.runs, .timeout] == [4, 7200, 1, 7200, 1, 60]'
    exits 2 seatrial run suite.yaml --level lnog
    says "no level 'lnog'" "long"
    exits 2 seatrial run quick --level long
}

@test "a run of acceptance that is narrowed to nothing says why" {
    export SEATRIAL_SYSROOT=$PWD/bare
    mkdir bare
    exits 2 seatrial run acceptance -e native --level quick --only host-memory
    says "no workload 'host-memory' at the level quick"
    exits 3 seatrial run acceptance -e native --only burn -o none
    says "burn, since no node has a GPU"
    exits 2 seatrial run --retest none
    says "no one node is to blame"
    exits 3 seatrial run acceptance -e native --only burn --sweep device=cpu -o kept
    says "the GPUs, since the run was kept to the CPUs"
}
