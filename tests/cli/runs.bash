# For tests that run suite.yaml into out, on a cluster of either kind.
# shellcheck disable=SC2034 # stderr is read by the helpers

# A wait that seatrial should have cut short fails the test instead of passing slowly.
runs_with() { exits "$1" timeout 150 seatrial run suite.yaml -o out --json "${@:2}"; }

in_background() {
    seatrial run suite.yaml -o out --json >result.json 2>progress 3>&- &
    RUNNER=$!
}

resume_in_background() {
    seatrial resume out --json >result.json 2>progress 3>&- &
    RUNNER=$!
}

# finishes_with CODE: the background run does, and its output is that of the last command.
finishes_with() {
    local code=0
    eventually test ! -d "/proc/$RUNNER"
    wait "$RUNNER" || code=$?
    RUNNER='' output=$(<result.json) stderr=$(<progress)
    [[ $code == "$1" ]] || { printf 'exit status %s, not %s\n%s\n%s\n' "$code" "$1" "$output" "$stderr"; return 1; }
}

kill_runner() {
    kill -KILL "$RUNNER" || :
    wait "$RUNNER" || :
    RUNNER=''
}

# ends WORKLOAD OUTCOME TEXT...: how its last attempt ended, and what its case's reason or hint says.
ends() {
    local case text
    case=$(jq --arg name "$1" 'first(.cases[] | select(.workload == $name))' <<<"$output")
    [[ $(jq -r '.attempts[-1].outcome' <<<"$case") == "$2" ]] || { echo "not $2: $case"; return 1; }
    for text in "${@:3}"; do
        [[ $(jq -r '.reason, .hint' <<<"$case") == *"$text"* ]] || { echo "no '$text' in $case"; return 1; }
    done
}

# logged COUNT TEXT: that many attempts have printed TEXT so far.
logged() { [[ $(grep -rls --include output.log "$2" out | wc -l) == "$1" ]]; }

# Writes the built-in suite at a size for two nodes that share one machine, where latencies are all noise.
small_acceptance() {
    seatrial suites acceptance | sed -E 's/--duration, "[{a-z}]+"/--duration, 1s, --threads, 1/; s/64M, --latency,/2M,/
        s/"fp64,fp32"/fp64, --size, 512/; s/, fp32: \{\}//; s/^    runs: .*/    runs: 1/' >suite.yaml
}
