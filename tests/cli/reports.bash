# A run for the tests of every format.
# shellcheck disable=SC2034 # used by the tests
MARKUP='</pre></script><script>document.title="run"</script><img src=x onerror="document.title=1">&amp;'

# Leaves in ./out a run with a pass and a failure, whose names, units and log are hard on every format.
awkward_run() {
    jq -n --arg markup "$MARKUP" '{name: $markup, description: $markup, repeat: 3, workloads: {
        good: {command: ["sh", "-c", "echo rate 1$(ls ../.. | wc -l)0", "{{x}}"],
               matrix: {x: ["a|b \"c\", \\ *d*\n" + $markup]},
               metrics: {rate: {match: "rate (.*)", unit: "=1+1", reference: 100, min: 50}}},
        bad: {command: ["sh", "-c", "printf \"%s\\n\\033[31m]]> \\001 \\357\\277\\277 \\377 %0200d\" \"$0\" 0; exit 7", $markup]}}}' >suite.yaml
    exits 1 seatrial run suite.yaml -o out
}
