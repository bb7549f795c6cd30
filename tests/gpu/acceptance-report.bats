#!/usr/bin/env bats
# What a fleet's report says of its suspects, on made-up Slurm nodes. tests/unit/acceptance.c has the rules by which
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
pci/40:01.0/current_link_width=8; pci/41:00.0/current_link_width=8|["gpu GPU 2"]
/sys/class/nvme/nvme3/state=dead|["disk nvme3n1"]
/sys/devices/system/edac/mc/mc0/dimm2/dimm_label=CPU0_A2; /sys/devices/system/edac/mc/mc0/dimm2/dimm_ue_count=1|["dimm CPU0_A2"]
END
}
