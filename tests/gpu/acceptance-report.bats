#!/usr/bin/env bats
# What a fleet's report says of its suspects, on made-up Slurm nodes. tests/unit/chain.c has the rules by which
# nodes are counted.
# shellcheck disable=SC2016 # single-quoted text is for jq
load ../cli/helpers
load acceptance-fleet

# One run serves most tests. b has a slow GPU and a slow path, c a slow NIC and a GPU that is slow on all its paths.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    made_up_fleet a b c d e
    slow b fp64 'GPU 3' 20000
    slow b gpu_to_gpu 'GPU (2 to GPU 5|5 to GPU 2)' 100
    slow c gpu_to_gpu '.*GPU 6.*' 120
    slow c write_bw mlx5_2 90
    seatrial run suite.yaml -o first >/dev/null 2>&1 || (($? == 1))
    give_snapshots first
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -a "$BATS_FILE_TMPDIR"/{first,figures,suite.yaml} .
    export FIGURES=$PWD/figures STAND_IN_JOBS=$PWD/jobs
    mkdir jobs
}

parts_of() { jq -c --arg name "$1" '[.fleet.suspects[] | select(.name == $name) | .parts[] | "\(.kind) \(.name)"]' <<<"$output"; }

@test "each slow part is named, with its serial number and its share of what was expected" {
    exits 0 seatrial report first -f json
    conforms result <(echo "$output")
    holds '.fleet.acceptance | .count == 3 and .total == 5 and .suspect == ["b", "c"]'
    [[ $(parts_of b) == '["gpu GPU 3","path GPU 2 to GPU 5"]' ]]
    [[ $(parts_of c) == '["gpu GPU 6","nic mlx5_2"]' ]]
    holds '.fleet.suspects[0] | .parts[0].serial == "'"$(serial_of b 3)"'" and .parts[0].address == "0000:5b:00.0" and
        (.figures[0].expected.share * 100 | round) == 37 and .inventory.b.bios == "2.4.1"'
    holds '.fleet.suspects[1].parts[1].serial | test("^([0-9a-f]{4}:){3}[0-9a-f]{4}$")'
}

@test "a finding names its part, and not the sound one that it is compared with" {
    local edits wanted
    while IFS='|' read -r edits wanted; do
        echo "case: $edits"
        give_snapshot first d "$edits"
        exits 0 seatrial report first -f json
        echo "found: $(parts_of d)"
        [[ $(parts_of d) == "$wanted" ]]
    done <<'END'
/dev/kmsg=3,900,5000000,-@NVRM: Xid (PCI:0000:2b:00): 79, pid=1, name=a, GPU has fallen off the bus.|["gpu GPU 1"]
~Pending : No~Pending : Yes|["gpu GPU 0","gpu GPU 1","gpu GPU 2","gpu GPU 3","gpu GPU 4","gpu GPU 5","gpu GPU 6","gpu GPU 7"]
ib/mlx5_4/ports/1/rate=200 Gb/sec (2X NDR)|["nic mlx5_4"]
ib/mlx5_5/ports/1/state=1: DOWN; ib/mlx5_5/ports/1/phys_state=2: Polling|["nic mlx5_5"]
-infiniband/mlx5_1/; -0000:2c:00.0|["nic mlx5_1"]
pci/40:01.0/current_link_width=8; pci/41:00.0/current_link_width=8|["pci bridge 0000:41:00.0"]
pci/42:00.0/current_link_width=8; pci/43:00.0/current_link_width=8|["gpu GPU 2"]
/sys/class/nvme/nvme3/state=dead|["disk nvme3n1"]
/sys/devices/system/edac/mc/mc0/dimm2/dimm_label=CPU0_A2; /sys/devices/system/edac/mc/mc0/dimm2/dimm_ue_count=1|["dimm CPU0_A2"]
END
}

@test "every form opens with the count, and the documents stand alone" {
    exits 0 seatrial report first
    [[ ${lines[0]} == "3 of 5 nodes accepted" && $(wc -L <<<"$output") -le 80 ]]
    says "2 faulty: b (GPU 3, path GPU 2 to GPU 5), c (GPU 6, NIC mlx5_2)" "parts fp64 5 20,000 54,000 54,000 GFLOP/s 37-99%" \
        "GPU 3, serial $(serial_of b 3), at 0000:5b:00.0" "54,000 (e)" "b: Example HGX-8"
    exits 0 seatrial report first -f markdown
    [[ ${lines[0]} == "# 3 of 5 nodes accepted" ]]
    says "| GPU 3 | 20,000 | GFLOP/s | 54,400 | 37% | 32,640 |" "$(serial_of b 0)" "28.41.1000" "measuring <b>b</b>"
    exits 0 seatrial report first -f prometheus
    grep -x 'seatrial_nodes{suite="suite",status="accepted"} 3' <<<"$output"
    grep 'seatrial_metric_of_expected{.*node="b",metric="fp64".*} 0.367' <<<"$output"

    seatrial report first -o first.zip
    rm -r first
    exits 0 seatrial report first.zip -f html
    says "<h1>3 of 5 nodes accepted</h1>" "$(serial_of c 6)" "measuring &lt;b&gt;c&lt;/b&gt;" "54,350 (GPU 7)"
}

@test "a log is cut in the middle, and none is taken from outside the run" {
    log=$(seatrial report first -f json | jq -r '.fleet.suspects[0].logs[0]')
    { echo "the start"; seq 50000; echo "now GPU 3"; seq 50000; echo "the end"; } >"first/$log"
    exits 0 seatrial report first -f markdown
    says "the start" "bytes are left out here ...] now GPU 3 1 2" "50000 the end"
    ((${#output} < 50000))
    mkdir outside && echo "not for a vendor" >outside/output.log
    rm -r "first/${log%/*}" && ln -s "$PWD/outside" "first/${log%/*}"
    exits 0 seatrial report first -f markdown
    says "which is not copied here"
    never_says "not for a vendor"
}

@test "the command that is given reproduces the fault, and passes once that is mended" {
    mv first "it's first"
    command=$(seatrial report "it's first" | sed -n 's/^  repeat //p' | head -1)
    exits 1 sh -c "$command --json"
    holds '[.cases[].nodes] == [["b"]] and [.fleet.suspects[].parts[].name] == ["GPU 3", "GPU 2 to GPU 5"]' <(
        give_snapshots seatrial-runs/* && seatrial report seatrial-runs/* -f json
    )
    mend b
    exits 0 sh -c "$command -o repeated"
    says "0 of 2 retested nodes accepted" "--only left out all" "seatrial run --retest 'it'"
    # Its own suite lacks the other stages, so no retest of it can clear a node.
    mend c
    exits 0 seatrial run --retest repeated --json
    holds '.fleet | .cleared == [] and .acceptance.count == 0'
}

@test "a run and its retests make one document, which tells whether a part was replaced" {
    mend b
    exits 1 seatrial run --retest first -o second
    says "1 of 2 retested nodes accepted" "seatrial report first second -o acceptance.html"
    # The table counts the two cases of the retest, and not those of the first run.
    says "parts fp64 2 54,000 54,000 54,000 GFLOP/s"
    give_snapshots second
    give_snapshot second b "~$(serial_of b 3)~1659999999999"
    exits 1 seatrial report second first
    says "4 of 5 nodes accepted, 1 after a retest" "node c: not cleared" "seatrial run --retest second" \
        "GPU 3 was replaced: its serial number was $(serial_of b 3), and is now 1659999999999" \
        "it was a suspect again (GPU 6, NIC mlx5_2); GPU 6 is the same part"

    mend c
    exits 0 seatrial run --retest second -o third
    give_snapshots third
    seatrial report third -o third.zip
    for format in text markdown html; do
        exits 0 seatrial report third.zip first second -f $format
        says "5 of 5 nodes accepted, 2 after a retest" "node c: cleared" "--retest second --only parts --nodes c"
    done
    exits 0 seatrial report third first second -o all.json
    conforms chain all.json
    holds '.after_retest == ["b", "c"] and [.runs[].path] == ["first", "second", "third"] and
        [.suspects[].retests | map(.passed)] == [[true], [false, true]] and .suspects[0].retests[0].parts[0].changed' all.json

    exits 2 seatrial report first third
    says "third follows the run" "which is not among these"
    exits 2 seatrial report first second -f csv
    says "no format 'csv'" "text html json markdown"
}

@test "a BMC's number for a GPU is not taken for the driver's" {
    give_snapshot first d 'ipmitool sdr elist=GPU 3 Temp | 30h | cr | 7.1 | 99 degrees C'
    exits 0 seatrial report first -f json
    [[ $(parts_of d) == '["sensor GPU 3 Temp"]' ]]
}

@test "a GPU with too little memory counts against its own node alone" {
    give_snapshot first d '~Total : 81559 MiB~Total : 40000 MiB'
    exits 0 seatrial report first
    says "2 of 5 nodes accepted" "suspect node d" "39.1 GiB of memory, and the H100 SXM should have"
}
