# Loaded by every command test. Each test runs in an empty directory of its own.
# shellcheck disable=SC2154 # bats sets status, output and stderr
bats_require_minimum_version 1.5.0

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD=${BUILD:-$ROOT/build}
DATA=${SEATRIAL_DATA:-$ROOT/../shared/data}
PATH=$BUILD:$PATH

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# Conformance tests read other people's data in place.
need_data() { [[ -e $DATA/$1 ]] || skip "no $1 in the conformance data"; }

# Where this user may make no cgroup, seatrial has to say so.
need_cgroups() {
    run seatrial run --runs 1 -o probe --sweep cpus=1 --sweep memory=64Mi -- true
    ((status != 0)) || return 0
    [[ $status == 3 ]]
    says "cannot limit"
    skip "no cgroup can be made here"
}

# exits CODE COMMAND...: runs COMMAND into $output and $stderr.
exits() {
    run --separate-stderr "${@:2}"
    [[ $status == "$1" ]] || { printf 'exit status %s, not %s\n%s\n%s\n' "$status" "$1" "$output" "$stderr"; return 1; }
}

# says TEXT...: the last command printed each TEXT, on either stream, however it was folded.
says() {
    local all text
    all=$(tr -s ' \n' '  ' <<<"$output ${stderr:-}")
    for text in "$@"; do
        [[ $all == *"$text"* ]] || { printf 'missing: %s\n%s\n%s\n' "$text" "$output" "${stderr:-}"; return 1; }
    done
}

never_says() { [[ "$output ${stderr:-}" != *"$1"* ]] || { echo "unwanted: $1"; return 1; }; }

# holds FILTER [FILE]: a jq filter is true of FILE, or of the last command's standard output.
holds() {
    local json=$output
    (($# == 1)) || json=$(<"$2")
    [[ $(jq "$1" <<<"$json") == true ]] || { printf 'not true: %s\n%s\n' "$1" "${json:0:6000}"; return 1; }
}

# eventually COMMAND...: polls for up to a minute, which only a broken test uses up.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never happened: $*"; return 1; }
        sleep 0.02
    done
}

# conforms SCHEMA FILE: FILE, in JSON or YAML, is valid by schemas/SCHEMA.schema.json.
conforms() { "$ROOT/tests/cli/conforms.py" "$ROOT/schemas/$1.schema.json" "$2"; }

# follows PAGE [OPTION...]: runs the commands of a page of the manual. The options are those of tests/guide.py.
follows() { "$ROOT/tests/guide.py" "$ROOT/docs/$1" "${@:2}"; }
