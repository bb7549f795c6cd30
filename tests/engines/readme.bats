#!/usr/bin/env bats
# The README's commands, as they are written. tests/system/packages.bats runs its `make run`.
load helpers

@test "each works, or says that this machine has no GPU or cluster" {
    ln -s "$ROOT/examples" .
    mapfile -t commands < <(sed -nE 's/^    (seatrial [^#]*[^ #]) *#.*/\1/p' "$ROOT/README.md")
    ((${#commands[@]} >= 10))
    for command in "${commands[@]}"; do
        KUBECONFIG=/dev/null run bash -c "$command"
        case $command:$status in
        *gpu*:3 | *kubernetes*:[13] | *slurm*:3 | *ssh*:3 | 'seatrial check':1 | *:0) ;;
        *) echo "$command: exit status $status" && false ;;
        esac
    done
}
