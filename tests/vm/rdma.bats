# The builtin rdma drives the real perftest, on Soft-RoCE under a real kernel. rdma.sh does that in one boot.
load ../cli/helpers

setup_file() { "$ROOT/tests/lab/with-vm" "$BATS_FILE_TMPDIR" "$BATS_TEST_DIRNAME/rdma.sh" "$BUILD"; }
setup() { cd "$BATS_FILE_TMPDIR" || return; }

# ended NAME CODE: the guest's run of that name ended so. Its log becomes the output.
ended() {
    output=$(<"$1.log")
    [[ $(<"$1.status") == "$2" ]] || { echo "exit status $(<"$1.status"), not $2: $output"; return 1; }
}

# printed NAME PROGRAM COLUMN: each figure that PROGRAM printed in that column.
printed() { awk -v program="$2" -v column="$3" '/\$ ib_/ { on = $2 == program } on && /^ [0-9]+ / && $column + 0 > 0 { print $column }' "$1.log"; }

# scores NAME SCORE VALUE
scores() { holds ".report[\"wl-scores\"].$2 | . > 0 and . == $3" "$1.json"; }

@test "a port is measured in loopback, at its routable address, and a nominal rate is no link" {
    ended loopback 0
    says "ib_write_bw -d rxe0 -i 1 -x 1 " "RDMA_Write BW Test" "RDMA_Write Latency Test" ":255:255:10:77:09:01"
    scores loopback write_bw "$(printed loopback ib_write_bw 4 | tail -n 1)"
    # Each end times the round trips itself, and the client comes last in the log.
    scores loopback write_latency "$(printed loopback ib_write_lat 5 | tail -n 1)"
    holds '.report | .expect == {write_bw: {figure: "rdma"}} and (.parts.write_bw | map(.name)) == ["rxe0"]' loopback.json
}

@test "two ranks measure a rail in both directions" {
    ended rail-second 0
    ended rail 0
    says "ib_write_bw -d rxe1" --reversed
    scores rail write_bw "$(printed rail ib_write_bw 4 | sort -g | head -n 1)"
    holds '.report.parts.write_latency | map(.name) == ["rxe0 and rxe1"]' rail.json
}

@test "a rail that loses every packet is named" {
    ended cut 1
    says "seatrial-workload: rxe0 and rxe1 (serial" "check that rail's cables"
}

@test "a device that may not be opened, and too little locked memory, are faults of the set-up" {
    ended denied 2
    says "cannot be opened: Permission denied"
    ended unlockable 2
    says "perftest may lock only 8 KiB" "make memlock unlimited"
}
