# Loaded by the tests that use real Slurm:  tests/slurm/run
# They take whole nodes, and some break the cluster for a moment, so the files run one at a time.
# shellcheck source=../cli/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"
# shellcheck source=../cli/runs.bash
. "$ROOT/tests/cli/runs.bash"

# Outside the box, Slurm would be the user's own.
in_box() { [[ ${SEATRIAL_LAB_BOX:-} == slurm ]]; }

setup() {
    in_box || skip "not under tests/lab/with-slurm"
    cd "$BATS_TEST_TMPDIR" || return
}

responds() { [[ -n $(sinfo -hr -n "$1" -o %N) ]]; }
both_idle() { [[ $(sinfo -hp main -o '%D %t') == '2 idle' ]]; }

# The daemons of 24.11 start afresh, and are silent meanwhile.
reconfigure() { scontrol reconfigure && eventually scontrol ping && eventually both_idle; }

# configure FILE KEY=VALUE...: changes the cluster's settings until the test ends.
configure() {
    local file=/etc/slurm/$1 setting
    cp "$file" "$file.usual"
    for setting in "${@:2}"; do sed -i -e "\$a$setting" -e "/^${setting%=*}=/d" "$file"; done
    reconfigure
}

restore_settings() {
    local file
    for file in /etc/slurm/*.usual; do
        if [[ -e $file ]]; then mv "$file" "${file%.usual}" && reconfigure; fi
    done
}

teardown() {
    in_box || return 0
    [[ ! -e progress ]] || cat progress # shown if the test has failed
    [[ -z ${RUNNER:-} ]] || kill_runner
    rm -f "$SEATRIAL_LAB_HOOKS"/{health-check,prolog}
    scancel --me
    scontrol delete reservationname=seatrial-retest 2>/dev/null || :
    scontrol update nodename=node1 state=resume 2>/dev/null || :
    scontrol update nodename=node2 state=resume 2>/dev/null || :
    eventually both_idle
    restore_settings
}

# suite [ENGINE-KEYS] <WORKLOADS: writes suite.yaml, with one run of each.
suite() {
    {
        printf 'name: test\nengine: {type: slurm, %s}\nrepeat: 1\nworkloads:\n' "${1:-}"
        sed 's/^/  /'
    } >suite.yaml
}

# A command that goes on until the test makes the file "release".
# shellcheck disable=SC2034 # used by the tests
HELD='echo begun; until [ -e {{suite_dir}}/release ]; do sleep 0.1; done'

output_of() { cat out/attempts/"$1"/output.log; }
jobs_are() { [[ $(squeue -ho %T | sort | xargs) == "$1" ]]; }
nothing_is_left() { eventually jobs_are '' && [[ -z $(find out -name '.s*') ]]; }

# spy COMMAND [SCRIPT]: notes each call in ./calls, and runs SCRIPT before the real one.
spy() {
    mkdir -p spies
    printf '#!/bin/sh\necho %s >>"%s"\n%s\nexec %s "$@"\n' "$1" "$PWD/calls" "${2:-}" "$(command -v "$1")" >"spies/$1"
    chmod +x "spies/$1"
    PATH=$PWD/spies:$PATH
}
