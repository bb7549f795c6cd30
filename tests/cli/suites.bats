#!/usr/bin/env bats
# Reading suites and summaries.
# shellcheck disable=SC2154 # bats sets stderr
load helpers

hash_of() { seatrial run "$1" --dry-run --json | jq -er .hash; }

@test "every mistake is reported at once, with its place, cause and fix" {
    cat >suite.yaml <<'END'
repeat: {runs: 3, precision: 2%}
workloads:
  encode:
    comand: [encode]
    resource: {cpus: 2}
    cpus: 2
    timeout: 5 parsecs
  other:
    command: "run {{thread}}"
    resources: {memory: 512m}
    matrix: {cpus: [1, many], unused: [1, 2]}
    metrics:
      fps: {match: "no group", min: 9, max: 1, reference: 0}
END
    exits 2 seatrial validate suite.yaml
    says "suite.yaml:1:19: 'precision' cannot be combined with 'runs'" \
        "suite.yaml:4:5: unknown key 'comand' hint: did you mean 'command'?" \
        "suite.yaml:5:5: unknown key 'resource' hint: did you mean 'resources'?" \
        "suite.yaml:6:5: unknown key 'cpus' hint: 'cpus' belongs under 'resources'" \
        "suite.yaml:7:14: timeout: expected a duration, found '5 parsecs'" \
        "suite.yaml:9:14: unknown placeholder {{thread}} hint: did you mean 'threads'?" \
        "suite.yaml:10:25: memory: expected a larger value, found '512m'" \
        "suite.yaml:11:24: cpus: expected a Kubernetes quantity, found 'many'" \
        "suite.yaml:11:31: 'other' does not use {{unused}}" \
        "suite.yaml:13:20: match: the pattern has 0 groups" "min (9) is above max (1)" "reference: expected more than zero"
    [[ $(grep -c '^error' <<<"$stderr") == 12 && $(grep -c hint: <<<"$stderr") == 12 ]]
    exits 2 seatrial run suite.yaml
    [[ ! -e seatrial-runs ]]
}

@test "anchors, spelling and encoding change nothing, and a real change changes the hash" {
    printf 'timeout: 90s\nworkloads:\n  a: {command: [echo, "é"], weight: 2}\n  b:\n    command: |\n      one\n      two\n    weight: 2\n' >plain.yaml
    cat >merged.yaml <<'END'
# a banner

---
x-common: &common {weight: 2.0, timeout: 1m30s, command: [never]}
engine: Docker
workloads:
  a: {<<: *common, command: [echo, é]}
  b: {<<: [*common], command: "one\ntwo\n"}
END
    { printf '\xef\xbb\xbf'; sed 's/$/\r/' plain.yaml; } >windows.yaml
    iconv -f UTF-8 -t UTF-16 plain.yaml >utf16.yaml
    iconv -f UTF-8 -t UTF-16BE plain.yaml >unmarked.yaml
    for file in merged windows utf16; do [[ $(hash_of $file.yaml) == "$(hash_of plain.yaml)" ]]; done
    exits 2 seatrial validate unmarked.yaml
    says "unmarked.yaml:1:1: byte 0x00 is not UTF-8" "save it as UTF-8"
    sed s/90s/91s/ plain.yaml >other.yaml
    [[ $(hash_of other.yaml) != "$(hash_of plain.yaml)" ]]
}

@test "what is not a usable YAML file is refused, with the cause" {
    refused() {
        printf '%b' "$1" >suite.yaml
        exits 2 seatrial validate suite.yaml
        says "${@:2}"
    }
    refused 'name: a\nname: b\n' "suite.yaml:2:1: duplicate key 'name', first given on line 1"
    refused 'workloads:\n\ta: 1\n' "suite.yaml:2:1" "spaces, not tabs"
    refused 'name: caf\xe9\n' "suite.yaml:1:10: byte 0xe9 is not UTF-8"
    refused '' "the key 'workloads' is missing"
    refused 'workloads: {}' "no workload to measure"
    refused 'workloads: {w: {command: [x, {{n}}]}}' "put quotes around a placeholder"
    refused 'workloads: {w: {command: x, files: {../up: x}}}' "a relative path without '..'"
    refused 'a: &a [*a]' "no complete anchor"
    refused "a: $(printf '[%.0s' {1..5000})" "deeper than the limit of 64"
    truncate -s 5M suite.yaml
    exits 2 seatrial validate suite.yaml
    says "larger than the limit of 4 MiB"
}

@test "an alias bomb or a huge matrix is refused before it is expanded" {
    echo 'x-0: &a0 [x]' >bomb.yaml
    for i in {1..30}; do echo "x-$i: &a$i [$(printf "*a$((i - 1)), %.0s" {1..9})]"; done >>bomb.yaml
    exits 2 seatrial validate bomb.yaml
    says "aliases expand past the limit"
    values=$(seq -s, 200)
    printf 'workloads: {w: {command: "{{a}}{{b}}", matrix: {a: [%s], b: [%s]}}}' "$values" "$values" >suite.yaml
    exits 2 seatrial validate suite.yaml
    says "limit of 10000 combinations"
}

@test "a secret in env is warned of" {
    echo 'workloads: {w: {command: x, env: {HF_TOKEN: abc}}}' >suite.yaml
    exits 0 seatrial validate suite.yaml
    says "secrets: [HF_TOKEN]"
}

@test "the published schema is the reader's own, and the manual has every key" {
    seatrial validate --schema | diff "$ROOT/schemas/suite.schema.json" -
    cat "$ROOT"/docs/*.md >manual
    for key in $(jq -r '.. | .properties? | objects | keys[]' "$ROOT/schemas/suite.schema.json" | sort -u); do
        grep -qE "[\`. {]${key}[\`:]" manual || { echo "undocumented: $key"; false; }
    done
}

@test "built-in and example suites satisfy both the reader and the schema" {
    for name in $(seatrial suites | cut -d' ' -f1); do seatrial suites "$name" >"$name.yaml"; done
    [[ -s quick.yaml ]]
    for file in ./*.yaml "$ROOT"/examples/*.yaml "$ROOT/tests/fixtures/every-key.yaml"; do
        exits 0 seatrial validate "$file"
        conforms suite "$file"
    done
}

@test "a resolved suite reads back as itself" {
    for file in "$ROOT"/suites/*.yaml "$ROOT"/examples/*.yaml "$ROOT/tests/fixtures/every-key.yaml"; do
        seatrial run "$file" -e native --dry-run --json >first.json
        jq .suite first.json >resolved.json
        [[ $(hash_of resolved.json) == "$(jq -r .hash first.json)" ]]
    done
    conforms suite resolved.json
}

@test "the schema refuses what the reader refuses" {
    while read -r workload; do
        echo "workloads: {w: $workload}" >suite.yaml
        exits 2 seatrial validate suite.yaml
        run ! conforms suite suite.yaml
    done <<'END'
{command: x, limit: 2}
{command: []}
{command: x, copies: 0}
{command: x, timeout: soon}
{command: x, resources: {memory: 4GB}}
{command: x, metrics: {m: {better: faster}}}
{command: x, mounts: [{source: a}]}
{command: x, env: {"A B": c}}
END
}

@test "validate judges a summary as its schema does" {
    echo '{"run_info": {}, "app": {}, "report": {"wl-scores": {"a": 1.5}}}' >out.json
    exits 0 seatrial validate out.json
    says "a valid summary, with a"
    conforms summary out.json
    seatrial-workload track -p 16 -t 1 --json >summary.json
    exits 0 seatrial validate summary.json
    conforms summary summary.json
    for text in '[]' '{"report": {}}' '{"report": {"wl-scores": {}}}' '{"app": 1, "report": {"wl-scores": {"a": null, "b": "2"}}}'; do
        echo "$text" >summary.json
        run ! conforms summary summary.json
        exits 2 seatrial validate summary.json
    done
    says "summary.json: app: expected an object, found 1" "wl-scores.a: expected a finite number, found null" "wl-scores.b"
}

@test "the built-in suites run, at a size that suits a test" {
    for name in quick standard; do
        seatrial suites $name | sed -E '/particles/s/\[.*/[-p, 64, -t, 1]/; /paths/d; s/(duration, )[0-9]+s/\150ms/
            s/builtin: risk/&\n    args: [--size, small, --jobs, 1]/; /precision, ["f]/s/\]/, --size, 256]/' >suite.yaml
        sed -i '/repeat/d' suite.yaml
        exits 0 seatrial run suite.yaml --runs 1 --json
        holds '.score.value > 0 and (.cases | map(.workload)) == ["track", "risk", "matmul", "memory"]'
    done
    exits 0 seatrial run burn-in --only memory --sweep duration=50ms
}

@test "gpu-smoke is not judged on a machine without a GPU" {
    [[ $(seatrial run --runs 1 --json -- true | jq .host.gpus.count) == 0 ]] || skip "this machine has one"
    exits 3 seatrial run gpu-smoke
    says "it runs on each GPU, and $(uname -n) has none"
}
