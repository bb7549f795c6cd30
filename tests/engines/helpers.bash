# Loaded by the tests that use real engines:  tests/lab/with-engines tests/run tests/engines/*.bats
# Two files run at once in one box, so a test names its images and containers for itself, and never prunes.
# shellcheck source=../cli/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"

# shellcheck disable=SC2034 # used by the tests
LAB=$ROOT/tests/lab/lab REGISTRY=127.0.0.1:5000

# Outside the box, podman and docker would be the user's own. A setup_file or teardown asks this too.
in_box() { [[ ${SEATRIAL_LAB_BOX:-} == engines ]]; }
need_box() { in_box || skip "not under tests/lab/with-engines"; }

setup() {
    need_box
    cd "$BATS_TEST_TMPDIR" || return
}

# as_nobody COMMAND...: without privileges, in a current directory that becomes that user's and its home.
as_nobody() {
    local dir=$PWD
    while [[ $dir == "$BATS_RUN_TMPDIR"* ]]; do
        chmod a+x "$dir"
        dir=${dir%/*}
    done
    chown 65534:65534 .
    setpriv --reuid 65534 --regid 65534 --clear-groups env -u DOCKER_CONFIG -u REGISTRY_AUTH_FILE \
        HOME="$PWD" USER=nobody \
        APPTAINER_CACHEDIR="$PWD/.apptainer" APPTAINER_CONFIGDIR="$PWD/.apptainer" "$@"
}
