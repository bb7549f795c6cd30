# Loaded by the hep-score tests: puts tests/stand-ins/hep-score/ in place of the engines and the host.
# shellcheck source=helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$BUILD/stand-ins/hep-score:$PATH
    # The built-in configs name a real registry, so a real engine must never answer.
    [[ $(command -v singularity docker) == "$BUILD"/*/singularity$'\n'"$BUILD"/*/docker ]] || return
    export ENGINE_CALLS=$PWD/calls ENGINE_SCRIPT=$PWD/script
    export HOST_UID=0 HOST_CORES=4 HOST_IN_CONTAINER=1 HOST_FREE_BYTES=1000000000000
    export LD_PRELOAD=$BUILD/stand-ins/hep-score/libhost.so ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0
}

# config [SETTING...]: writes c.yaml. $TOP is its top-level key, $WORKLOADS the names and $EACH their keys.
config() {
    local name setting
    local -A settings=([name]=Test [reference_machine]=here [registry]=docker://registry.example.org/wl
        [method]=geometric_mean [repetitions]=1)
    for setting; do settings[${setting%%:*}]=${setting#*: }; done
    {
        printf '%s:\n  benchmarks:\n' "${TOP:-hepscore_benchmark}"
        for name in ${WORKLOADS:-a}; do echo "    $name: {${EACH:-version: v1, ref_scores: {s: 2\}}}"; done
        echo "  settings:"
        for name in "${!settings[@]}"; do echo "    $name: ${settings[$name]}"; done
    } >c.yaml
}

# scores NAME VALUE...: run I of the workload NAME reports the Ith VALUE as its sub-score s.
scores() {
    local i=0 value
    for value in "${@:2}"; do
        mkdir -p "script/$1/run$i"
        echo "{\"run_info\": {\"copies\": 4}, \"app\": {}, \"report\": {\"wl-scores\": {\"s\": $value}}}" \
            >"script/$1/run$i/$1_summary.json"
        i=$((i + 1))
    done
}

# does NAME/runI COMMANDS: that run then executes COMMANDS.
does() {
    mkdir -p "script/${1%/*}"
    echo "$2" >"script/$1.sh"
}

# scored CODE ARGUMENT...: runs c.yaml into a new out/, and sets $R to the dated directory.
scored() {
    rm -rf out calls
    exits "$1" hep-score -f c.yaml "${@:2}" out || return
    R=$(echo "$PWD"/out/HEPscore_*)
}

# launched LINE: an engine was called with LINE, where R is the dated directory and | ends each word.
launched() {
    local calls
    calls=$(tr '\037' '|' <calls | sed -E 's/--name\|[^|]*\|//; s/--label=[^|]*\|//g')
    grep -qxF -- "$1|" <<<"${calls//"$R"/R}" || { printf 'never called: %s\n%s\n' "$1" "$calls"; return 1; }
}
