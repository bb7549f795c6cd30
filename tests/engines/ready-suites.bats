#!/usr/bin/env bats
# The suites that drive other tools, with the real ones. PTS, alpr and a python3 with TensorFlow are taken from
# the PATH, and their tests skip without them.
load ../cli/helpers

setup() {
    WORK=$(mktemp -d -p /var/tmp) # on a disk, and open to the user that PTS runs as
    chmod 755 "$WORK"
    cd "$WORK" || return
}

teardown() { rm -rf "$WORK"; }

@test "storage measures five patterns on the folder that it is given, and leaves it empty" {
    mkdir 'a: disk'
    exits 0 seatrial run storage --runs 1 --sweep 'dir=a: disk' --sweep size=16M --sweep duration=300ms --json
    holds '[.cases[] | [.workload, (.metrics | keys[] | select(endswith("iops")))]] == [["read", "fio_read_iops"],
        ["write", "fio_write_iops"], ["random-read", "fio_read_iops"], ["random-write", "fio_write_iops"], ["commit", "fio_write_iops"]]'
    exits 1 seatrial run storage --only write --sweep 'dir=a: disk' --sweep size=16M --sweep duration=1h --timeout 1s
    [[ -z $(ls -A 'a: disk') ]]
    exits 3 seatrial run storage --only read --sweep dir=/dev/shm
    says "/dev/shm is in memory"
}

@test "noisy-neighbour runs each of its workloads alone and beside the others" {
    seatrial suites noisy-neighbour | sed 's/^interference: pairs/interference: all/; s/args: \[--threads/args: [--size, 16Mi, --threads/
        s/fp64, --threads/fp64, --size, 256, --threads/; s/--size=64M/--size=4M/' >suite.yaml
    exits 0 seatrial run suite.yaml --runs 1 --sweep duration=1s --json -o run
    holds '[.cases[].workload] | group_by(.) | map([.[0], length]) == [["cpu", 2], ["disk", 2], ["encode", 2], ["matmul", 2], ["memory", 2]]'
    holds 'all(.cases[].metrics | .cpu_rate // .fps // .fp64 // .triad // .fio_write_iops; .value > 0)'
    [[ -z $(find run -name 'seatrial-fio.*') ]]
}

# With no network at all, whatever PTS's settings are.
pts() { PHORONIX_STATE=$WORK/state unshare --net seatrial run phoronix --runs 1 --json --sweep test=./counter "$@"; }

@test "phoronix runs a local profile in the real Phoronix Test Suite" {
    command -v phoronix-test-suite || skip "no phoronix-test-suite on the PATH"
    unshare --net true || skip "needs root, to take the network away"
    cp -r "$ROOT/tests/fixtures/phoronix/counter" .
    exits 0 pts --sweep cpus=500m --sweep options=counter.factor=Twenty
    holds '.cases[0].metrics | .counter_twenty.value == 20 and .counter_ten == null'
    run ! grep -E '(Upload|Usage)[A-Za-z]*>TRUE' state/0/user-config.xml
    exits 1 pts --sweep options=counter.factor=Thirty
    says "PTS did not run counter.factor=Thirty, but: Factor: Ten"
    COUNTER_FAILS_AT=20 exits 1 pts
    holds '.cases[0].reason | contains("counter_twenty has no result")'
}

@test "openalpr times the real alpr at two quotas and with two detectors" {
    command -v alpr || skip "no alpr on the PATH"
    mkdir images
    # A 320 by 240 BMP, of stripes.
    { printf 'BM\066\204\3\0\0\0\0\0\066\0\0\0\050\0\0\0\100\1\0\0\360\0\0\0\1\0\030\0' && head -c 24 /dev/zero &&
        seq 100000 200000 | head -c 230400; } | tee images/a.bmp >images/b.bmp
    exits 0 seatrial run openalpr --runs 1 --sweep cpus=500m,1 --json
    holds '(.cases | length) == 4 and all(.cases[].metrics; .images.value == 2 and .images_per_second.value > 0 and .latency_p99.value > 0)'
    echo damaged >images/b.bmp
    exits 1 seatrial run openalpr --sweep cpus=1 --sweep detector=lbpcpu,lbpgpu
    says "cannot decode $WORK/images/b.bmp" "fell back to the CPU"
}

@test "tensorflow trains on the real thing, from both forms of CIFAR-10" {
    python3 -c 'import importlib.util as u; exit(not u.find_spec("tensorflow"))' || skip "python3 has no tensorflow"
    mkdir binary pickled code
    python3 - <<'END'
import datetime, pickle, numpy
rows = numpy.random.default_rng(1).integers(0, 10, (24, 3073), numpy.uint8)
rows.tofile("binary/data_batch_1.bin")
pickle.dump({"labels": rows[:, 0].tolist(), "data": rows[:, 1:].copy()}, open("pickled/data_batch_1", "wb"), 3)
pickle.dump(datetime.date(2000, 1, 1), open("code/data_batch_1", "wb"), 3)
END
    exits 3 seatrial run tensorflow --runs 1 --sweep depth=8 --sweep batch=8 --sweep steps=4 --json \
        --sweep data=synthetic,binary,pickled,code
    holds 'all(.cases[:3][]; .metrics.images.value > 0 and .app.type == "cpu") and .cases[3].verdict == "not-judged"'
    holds '[.cases[1, 2].run_info] | .[0].images == 24 and (.[0].loss - .[1].loss | fabs) < 0.001'
    says "it holds datetime.date"
}
