#!/usr/bin/env bats
# What seatrial writes for other programs, given to the real ones.
load ../cli/helpers
load ../cli/reports

@test "promtool accepts the metrics" {
    awkward_run
    seatrial report out -f prometheus | promtool check metrics
}

@test "the unit's command writes a file that promtool accepts, and a broken node sets off the alert" {
    mkdir -p tree/dev
    echo '3,1,0,-;NVRM: Xid (PCI:0000:9b:00): 79, GPU has fallen off the bus.' >tree/dev/kmsg
    TEXTFILES=$PWD SEATRIAL_SYSROOT=tree exits 1 sh -c "$(sed -n 's/^ExecStart=//p' "$ROOT/deploy/health/seatrial-check.service")"
    promtool check metrics <seatrial.prom
    grep -v '^#' seatrial.prom | jq -R 'capture("(?<series>.*) (?<values>[^ ]+)$")' |
        jq -s --arg rules "$ROOT/deploy/health/alerts.yaml" '{rule_files: [$rules], tests: [{interval: "1m", input_series: .,
            promql_expr_test: [{eval_time: "1m", expr: "count by (alertname, layer) (ALERTS)",
                exp_samples: [{labels: "{alertname=\"NodeBroken\", layer=\"hardware\"}", value: 1}]}]}]}' >test.json
    promtool test rules test.json
}

@test "man shows every command and option, without a warning" {
    for program in seatrial seatrial-workload; do
        $program --manual man >page.1
        exits 0 env MANWIDTH=80 man --warnings --local-file page.1
        [[ -z $stderr ]]
    done
    says "seatrial-workload track" "-p, --particles N" "--device DEVICE"
    exits 0 man --local-file <(seatrial --manual man)
    says "seatrial image build" "--fail-on-regression PERCENT" "seatrial run --sweep level=1,6,9 -- gzip -c '-{{level}}' big.log"
}

# completes SHELL KEYS TEXT: after typing KEYS and two tabs, the terminal shows TEXT.
completes() {
    SOCKET=$(mktemp -u -p "$BATS_TEST_TMPDIR") # a new one, since the last server may still be ending
    local terminal=(tmux -S "$SOCKET")
    shows() { "${terminal[@]}" capture-pane -p | grep -qF -- "$1"; }
    "${terminal[@]}" new-session -d -x 120 "$1" 3>&- 4>&-
    eventually shows 'ready>'
    "${terminal[@]}" send-keys "$2" Tab Tab
    eventually shows "$3" || { "${terminal[@]}" capture-pane -p && false; }
    "${terminal[@]}" kill-server
}

teardown() { [[ -z ${SOCKET:-} ]] || tmux -S "$SOCKET" kill-server 2>/dev/null || :; }

@test "bash and zsh complete commands, actions, options and files" {
    seatrial --manual zsh >_seatrial
    { seatrial --manual bash && echo "PS1='ready> '"; } >bashrc
    echo "fpath=($PWD \$fpath); autoload compinit; compinit -u; PS1='ready> '" >.zshrc
    touch my-suite.yaml
    for shell in "bash --rcfile bashrc" "ZDOTDIR=$PWD zsh -d"; do
        completes "$shell" 'seatrial comp' 'seatrial compare'
        completes "$shell" 'seatrial image pu' 'seatrial image push'
        completes "$shell" 'seatrial image build --mp' 'build --mpi'
        completes "$shell" 'seatrial run quick --metr' 'quick --metrics-file'
        completes "$shell" 'seatrial run my-' 'run my-suite.yaml'
    done
}

@test "Chromium shows every kind of report, with users' markup as text" {
    awkward_run
    "$ROOT/tests/system/browser.py"
}
