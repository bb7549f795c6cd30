#!/usr/bin/env bats
# Other tools' results: `seatrial import`, and `reader:` in a suite.
load helpers

LOGS=$ROOT/tests/fixtures/readers

# reading NAME COMMAND [MORE-KEYS]: a suite that runs COMMAND once, with that reader.
reading() { printf 'repeat: 1\nworkloads:\n  w: {reader: %s, command: %s, %s}\n' "$1" "$(jq -Rn --arg c "$2" '$c')" "${3:-}" >suite.yaml; }

@test "an import is a run directory, which report opens and resume leaves alone" {
    exits 0 seatrial import "$LOGS/nccl-tests.log" -o out --json
    holds '.host == null and .finished and .cases[0].params == {collective: "all_reduce", ranks: "4"}'
    holds '.cases[0].metrics | .busbw_1GiB.value == 60 and .busbw_1GiB_in_place.value == 63 and .ranks.value == 4'
    holds '.cases[0].metrics | .time_512B.better == "lower" and .busbw_512B.unit == "GB/s" and (keys | any(test("avg")) | not)'
    conforms result out/result.json
    cmp "$LOGS/nccl-tests.log" "out/$(jq -r '.cases[0].attempts[0].log' out/result.json)"
    seatrial report out -f json | cmp - out/result.json
    exits 0 seatrial report out
    says "imported from" "busbw_32MiB 30.00"
    never_says algbw
    exits 2 seatrial resume out
    says "was imported"
}

@test "runs of the same thing are samples of one case, and any other is a case of its own" {
    sed s/60.00/62.00/ "$LOGS/nccl-tests.log" | cat - "$LOGS/nccl-tests.log" >two.log
    sed s/node2/node3/ "$LOGS/nccl-tests.log" >other.log
    exits 0 seatrial import two.log "$LOGS/nccl-tests.log" other.log <(cat "$LOGS/fio.json") --json
    holds '[.cases[] | [.workload, .params.hosts, .metrics.busbw_1GiB.samples]] ==
        [["nccl-tests", "node1, node2", [62, 60, 60]], ["nccl-tests", "node1, node3", [60]], ["fio", null, null]]'
}

@test "a cut-off log fails with its rows and no score, whatever else is imported" {
    head -n 14 "$LOGS/nccl-tests.log" >cut.log
    echo 'workloads: {net: {metrics: {busbw_32MiB: {reference: 15}}}}' >gates.yaml
    exits 1 seatrial import cut.log --suite gates.yaml --json
    holds '.score == null and .cases[0].metrics.busbw_32MiB.value == 30 and (.cases[0].reason | test("cut.log:14: the run is cut off"))'
    sed -i s/30.00/29.00/ cut.log
    exits 1 seatrial import cut.log "$LOGS/nccl-tests.log" --suite gates.yaml --json
    holds '.score == null and (.cases[0] | .metrics.busbw_32MiB.samples == [30] and .attempts[1].metrics.busbw_32MiB == 29)'
}

@test "a suite's gates and references apply, and a gate on what the log lacks never passes" {
    gates() { echo "workloads: {net: {reader: nccl-tests, metrics: {$1}}}" >gates.yaml; }
    gates 'busbw_1GiB: {min: 50}, time_512B: {reference: 51.2, max: 30}'
    exits 0 seatrial import "$LOGS/nccl-tests.log" --suite gates.yaml --json
    holds '.score.value == 2 and .cases[0].workload == "net"'
    gates 'busbw_1GiB: {min: 61}'
    exits 1 seatrial import "$LOGS/nccl-tests.log" --suite gates.yaml
    says "below its min of 61"
    gates 'busbw_8GiB: {min: 1}'
    exits 1 seatrial import "$LOGS/nccl-tests.log" --suite gates.yaml
    says "metric 'busbw_8GiB': the output of nccl-tests does not have it" "busbw_1GiB 60.00"
    gates 'wall_time: {max: 1000}'
    exits 1 seatrial import "$LOGS/nccl-tests.log" --suite gates.yaml
    exits 2 seatrial import "$LOGS/fio.json" --suite gates.yaml
    says "no workload of the suite reads"
}

@test "a log finds its workload by name, and a workload without a log is not judged" {
    echo 'workloads: {all_reduce: &w {reader: nccl-tests, metrics: {busbw_1GiB: {min: 1}}}, alltoall: *w}' >gates.yaml
    exits 3 seatrial import "$LOGS/nccl-tests.log" --suite gates.yaml --json
    holds '[.cases[] | [.workload, .verdict]] == [["all_reduce", "pass"], ["alltoall", "not-judged"]]'
    exits 0 seatrial import "$LOGS/nccl-tests.log" --suite gates.yaml --only all_reduce
    sed s/all_reduce/gather/ "$LOGS/nccl-tests.log" >gather.log
    exits 2 seatrial import gather.log --suite gates.yaml
    says "could belong to the workload 'all_reduce' or to 'alltoall'"
}

@test "what cannot be read is refused with the cause, and nothing is written" {
    iconv -t UTF-16LE "$LOGS/osu.log" >unmarked
    exits 2 seatrial import unmarked -o out
    says "unmarked: not the output of a tool" "save it as UTF-8"
    : >empty
    gzip -c "$LOGS/fio.json" >packed
    echo 'Run status group 0 (all jobs):' >plain
    exits 2 seatrial import empty packed plain absent "$LOGS/fio.json" -o out
    says "empty: it is empty" "it is compressed" "run fio with --output-format=json" "cannot read absent"
    [[ ! -e out ]]
    exits 2 seatrial import plain --reader iperf
    says "did you mean 'iperf3'?"
    exits 1 seatrial import "$LOGS/fio.json" --reader osu
    says "it has no results of osu"
}

@test "a hep-score result whose GPU workload ran on the CPU fails, though it says success" {
    jq '.benchmarks.w = {gpu: true, app: {type: "gpu"}}' "$LOGS/hep-score.json" >gpu.json
    exits 0 seatrial import gpu.json
    jq '.benchmarks.w.app.type = "CPU"' gpu.json >cpu.json
    exits 1 seatrial import cpu.json
    says "w: app.type: expected a GPU"
    jq '.benchmarks.w.gpu = false' cpu.json >plain.json
    exits 0 seatrial import plain.json
}

@test "a log that was pasted with no-break spaces gives what the log does" {
    for log in nccl-tests osu sysbench; do
        sed 's/ /\xc2\xa0/g' "$LOGS/$log.log" >pasted.log
        exits 0 seatrial import pasted.log "$LOGS/$log.log" --json
        holds 'all(.cases[].metrics[].samples; length == 2 and .[0] == .[1])'
    done
}

@test "hep-score's YAML gives what its JSON does" {
    { echo hepscore:; sed 's/^/  /; s/"//g' "$LOGS/hep-score.json"; } >result.yaml
    exits 0 seatrial import result.yaml "$LOGS/hep-score.json" --json
    holds '.cases[0].metrics | keys == ["a-bmk_gen", "score"] and .score.samples == [2.25, 2.25]'
}

@test "in a suite, a reader takes the output or the summary, and repeats count by their median" {
    reading osu "cat $LOGS/osu.log; sed s/2.51/3.51/ $LOGS/osu.log"
    exits 0 seatrial run suite.yaml --json
    holds '.cases[0].metrics.bandwidth_1B.samples == [3.01]'
    reading phoronix "cp $LOGS/phoronix.xml composite.xml" 'summary: "*.xml", copies: 2'
    exits 0 seatrial run suite.yaml --json
    holds '.cases[0].metrics | .pack.value == 16.25 and .pack.better == "lower" and .sign_rsa_4096_sign_s.value == 241'
    reading phoronix "cat $LOGS/phoronix.xml" 'summary: composite.xml'
    exits 1 seatrial run suite.yaml
    says "composite.xml, found none"
    reading nccl-tests "cat $LOGS/nccl-tests.log; sed s/all_reduce/gather/ $LOGS/nccl-tests.log"
    exits 1 seatrial run suite.yaml
    says "runs of different kinds"
}

@test "in a suite, a reader names the GPU behind each figure" {
    reading gpu-burn "cat $LOGS/gpu-burn.log"
    exits 0 seatrial run suite.yaml --json
    holds '.cases[0].metrics.gflops | .value == 48500 and (.parts | map_values(.value)) == {"GPU 0": 50000, "GPU 1": 48500}'
}

@test "a tool that fails keeps the rows that it printed" {
    reading nccl-tests "sed 's/31.50       0/31.50 7/' $LOGS/nccl-tests.log; exit 3"
    exits 1 seatrial run suite.yaml --json
    holds '.cases[0] | .metrics.busbw_1GiB.value == 60 and .attempts[0].exit_code == 3 and (.reason | test("7 elements are wrong at 32MiB"))'
}

@test "real fio" {
    reading fio 'fio --name=mix --rw=randrw --size=256k --numjobs=2 --output-format=json'
    exits 0 seatrial run suite.yaml -o out --json
    holds ".cases[0].metrics | .mix_read_bw.value == $(jq '[.jobs[].read.bw] | add' out/attempts/w/*/output.log)
        and .mix_write_latency_p99.better == \"lower\""
}

@test "real stress-ng, by its output and by its YAML" {
    reading stress-ng 'stress-ng --cpu 1 --cpu-ops 5 --switch 1 --switch-ops 500 --metrics --yaml out.yaml'
    exits 0 seatrial run suite.yaml -o out --json
    holds '.cases[0].metrics | .cpu_ops.value >= 5 and .cpu_rate.value > 0 and (keys | length) == 9'
    local ops
    ops=$(jq .cases[0].metrics.switch_ops.value <<<"$output")
    exits 0 seatrial import "$(find out -name out.yaml)" --json
    holds ".cases[0].metrics.switch_ops.value == $ops"
}

@test "real sysbench" {
    local files=(fileio --file-num=1 --file-total-size=1M --file-test-mode=rndrw)
    {
        sysbench cpu --events=20 run
        sysbench memory --memory-total-size=8M run
        sysbench "${files[@]}" prepare
        sysbench "${files[@]}" --events=50 run
        sysbench threads --events=10 run
    } >log
    exits 0 seatrial import log --json
    holds '[.cases[] | [.params.test, .metrics.events.value]] | .[:2] == [["cpu", 20], ["memory", 8192]] and .[3] == [null, 10]'
    holds '.cases[1].metrics.bandwidth.value > 0 and .cases[2].metrics.reads_per_second.value > 0'
}

@test "real iperf3, against a server of its own on the loopback" {
    local port
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    cat >suite.yaml <<END
repeat: 1
workloads:
  server: {support: true, command: iperf3 -s -B 127.0.0.1 -p $port --forceflush, ready: listening}
  tcp: {beside: [server], reader: iperf3, command: iperf3 -c 127.0.0.1 -p $port -t 1 -b 50M --json}
  udp: {beside: [server], reader: iperf3, command: iperf3 -c 127.0.0.1 -p $port -t 1 -u --bidir --json}
END
    exits 0 seatrial run suite.yaml -o out --json
    holds ".cases[0].metrics.received.value == $(jq .end.sum_received.bits_per_second "out/$(jq -r '.cases[0].attempts[0].log' <<<"$output")")"
    holds '.cases[1].metrics | .jitter.better == "lower" and .reverse_received.value > 0'
}

@test "every sample of real output gives its expected values" {
    need_data outputs
    need_data hepscore
    "$ROOT/tests/cli/import-conformance.py" "$DATA"
}

@test "fio's jobs are not added up unless they have one name" {
    jq '.jobs += .jobs | .jobs[0].jobname = "диск" | .jobs[1].jobname = "сеть"' "$ROOT/tests/fixtures/readers/fio.json" >two.json
    exits 1 seatrial import two.json
    says "two jobs would both be called job_read"
}
