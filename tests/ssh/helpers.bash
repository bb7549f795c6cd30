# Loaded by the tests that use real sshd:  JOBS=1 tests/lab/with-ssh tests/run tests/ssh/*.bats
# Each test ends by looking for anything that was left on any node, so the files run one at a time.
# shellcheck source=../cli/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"
# shellcheck source=../cli/runs.bash
. "$ROOT/tests/cli/runs.bash"

# Outside the box, ssh would reach the user's own hosts.
in_box() { [[ ${SEATRIAL_LAB_BOX:-} == ssh ]]; }

setup() {
    in_box || skip "not under tests/lab/with-ssh"
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    in_box || return 0
    [[ ! -e progress ]] || cat progress # shown if the test has failed
    [[ -z ${RUNNER:-} ]] || kill_runner
    local n
    for n in 1 2 3 4 5 6 7 8; do
        rm -rf "$(root_of $n)"/{tmp,var/tmp,run/home,run/home/guest}/{seatrial-*,lab-*}
    done
}

# on N COMMAND...: runs it in node N's namespaces, without ssh.
on() { nsenter --target "$(<"/run/lab/node$1.pid")" --net --mount --pid --uts "${@:2}"; }
root_of() { echo "/proc/$(<"/run/lab/node$1.pid")/root"; }
logins() { grep -c '^Accepted publickey' "/run/lab/node$1.log" || :; }

# suite NODES [ENGINE-KEYS] <WORKLOADS: writes suite.yaml, with one run of each.
suite() {
    {
        printf 'name: test\nnodes: "%s"\nengine: {type: ssh, %s}\nrepeat: 1\nworkloads:\n' "$1" "${2:-}"
        sed 's/^/  /'
    } >suite.yaml
}

# A command that goes on until the test calls `release N` for its node.
# shellcheck disable=SC2034 # used by the tests
HELD='echo begun >/tmp/lab-begun; until [ -e /tmp/lab-release ]; do sleep 0.05; done'
has_begun() { [[ -e $(root_of "$1")/tmp/lab-begun ]]; }
release() { touch "$(root_of "$1")/tmp/lab-release"; }

output_of() { cat out/attempts/"$1"/output.log; }

files_left() {
    local n
    for n in 1 2 3 4 5 6 7 8; do
        find "$(root_of $n)"/{tmp,var/tmp,dev/shm,run/home,run/home/guest}/ -maxdepth 1 -name 'seatrial*'
    done
}
no_process_is_left() { ! pgrep '^(st-.*|seatrial.*|ssh|sleep)$' -a | grep -v 'sleep 86400'; }
is_quiet() { no_process_is_left >/dev/null && [[ -z $(files_left) ]]; }
nothing_is_left() { eventually is_quiet || { no_process_is_left; files_left; return 1; }; }

# case_on NODE: the verdict, reason and hint of the first case there.
case_on() { jq -r --arg node "$1" 'first(.cases[] | select(.nodes[0] == $node)) | "\(.verdict): \(.reason) \(.hint)"' <<<"$output"; }
# tells NODE PATTERN
# shellcheck disable=SC2053
tells() { [[ $(case_on "$1") == $2 ]] || { echo "on $1: $(case_on "$1")"; return 1; }; }

# Gives node N the two GPUs of the NVML stand-in, and two CPUs with governors. $MADE_UP has ssh set that up.
# shellcheck disable=SC2034 # used by the tests
MADE_UP='args: {ssh: [-o, "SetEnv SEATRIAL_SYSROOT=/tmp/lab-tree NVML_STATE=/tmp/lab-state NVML_MACHINE=/tmp/lab-nvml/two-gpus.xml LD_LIBRARY_PATH=/tmp/lab-nvml"]}'
make_up_gpus() {
    local tmp
    tmp=$(root_of "$1")/tmp
    mkdir -p "$tmp"/lab-tree/{dev,sys/devices/system/cpu/cpu0/cpufreq}
    touch "$tmp"/lab-tree/dev/nvidia{0,1} "$tmp/lab-state"
    echo powersave >"$tmp/lab-tree/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"
    cp -r "$BUILD/stand-ins/nvml" "$tmp/lab-nvml"
    cp "$ROOT/tests/stand-ins/nvml/two-gpus.xml" "$tmp/lab-nvml"
}
governor_of() { xargs -a "$(root_of "$1")/tmp/lab-tree/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"; }
