#!/usr/bin/env bats
# builtin: collective across two nodes, in seatrial's own image, at the restricted Pod Security level.
load suites

setup_file() {
    in_lab && command -v ompi_info >/dev/null || return 0
    MPI_IMAGE=$(seatrial image build --mpi -o "$BATS_FILE_TMPDIR/image.tar")
    "$LAB" load-image "$BATS_FILE_TMPDIR/image.tar"
    export MPI_IMAGE
}

need_image() { [[ ${MPI_IMAGE:-} ]] || skip "only in the lab, with Open MPI"; }

@test "MPI carries a collective between the nodes, and a gate holds it at a stated size" {
    need_image
    suite <<'END'
met:
  builtin: collective
  span: 2
  launcher: mpi
  copies: 2
  args: [--device, auto, --op, all_gather, --ranks, 4, -b, 512, -e, 2M, -f, 64, -n, 3]
  env: {OMPI_MCA_mpi_yield_when_idle: "1"} # the lab's nodes share their CPUs
  metrics: {busbw_2MiB: {min: 1e-5}}
missed:
  builtin: collective
  span: 2
  launcher: mpi
  args: [-e, 1M, -n, 3]
  pod: {user: 1000770000}
  metrics: {busbw_1MiB: {min: 1e5}}
END
    runs_with 1
    holds '.cases[0] | .verdict == "pass" and .nodes == ["node1", "node2"] and .metrics.busbw_512B.value > 0'
    holds '.cases[1] | .verdict == "fail" and all(.attempts[]; .outcome == "ok") and (.reason | test("busbw_1MiB"))'
    holds '(.app.library | test("Open MPI")) and ([.report.ranks[].host] | length == 4 and (unique | length) == 2)' \
        out/attempts/met@0/1-0/results/summary.json
    eventually nothing_is_left
}

@test "the torchrun convention does too, and too few ranks give no score" {
    need_image
    suite "builtin_image: $MPI_IMAGE" <<'END'
plain: {builtin: collective, span: 2, copies: 2, args: [--op, alltoall, -e, 1M, -n, 3]}
few: {builtin: collective, span: 2, launcher: mpi, args: [--ranks, 16]}
END
    runs_with 1
    holds '.cases[0] | .verdict == "pass" and .metrics.busbw_1MiB.value > 0'
    holds '.cases[1] | .verdict == "fail" and .metrics.busbw == null'
    grep -rq "there are 2 ranks, but --ranks asks for 16" out/attempts/few@*
    eventually nothing_is_left
}
