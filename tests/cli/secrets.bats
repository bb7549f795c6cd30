#!/usr/bin/env bats
# Secrets reach the workload and nothing that is kept or shown.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load helpers

export KEY=opensesame-0123456789

suite() { { printf 'repeat: 1\ntelemetry: false\nworkloads:\n' && sed 's/^/  /'; } >suite.yaml; }

# lacks DIR TEXT...: no file in DIR has any of them, in its content or its name.
lacks() { ! grep -rF -f <(printf '%s\n' "${@:2}") "$1" <(find "$1"); }

# zip_lacks TEXT...: nor has a zip of the run, made without the secret.
zip_lacks() {
    exits 0 env -u KEY seatrial report out -o out.zip
    rm -rf unzipped
    python3 -m zipfile -e out.zip unzipped
    lacks unzipped "$@"
}

# nowhere TEXT...: nor has what the last command printed, or the run's directory.
nowhere() {
    for text in "$@"; do never_says "$text"; done
    lacks out "$@"
    zip_lacks "$@"
}

# Runs until the file "open" is there, having left the secret in its log and its results.
start_leaking() {
    suite <<'END'
w:
  workdir: .
  secrets: [KEY]
  command: |
    echo "rate 9$KEY" | tee "$SEATRIAL_RESULTS/copy"
    echo "{\"app\": {\"login\": \"as $KEY\"}, \"report\": {\"wl-scores\": {\"s\": 1}}}" >"$SEATRIAL_RESULTS/summary.json"
    touch started
    until [ -e open ]; do sleep 0.01; done
    exit $(cat open)
  metrics: {rate: {match: 'rate (\S+)'}}
END
    KEY=1234.56789 seatrial run suite.yaml -o out >/dev/null 2>&1 3>&- &
    runner=$!
    eventually test -e started
}

# finishes_unseen STATUS: the attempt ends so just before its runner is killed.
finishes_unseen() {
    kill -STOP "$runner"
    echo "$1" >status && mv status open
    eventually test -s out/attempts/w/1/.seatrial/report.json
    kill -KILL "$runner"
}

@test "a secret is masked in a sibling that does not list it, in result files and in their names" {
    suite <<'END'
lists: {command: 'true', secrets: [KEY]}
sibling: {command: 'mkdir deep; env >deep/env; chmod 444 deep/env; touch "deep/for-$KEY"; echo "got $KEY"; exit 1'}
END
    exits 1 seatrial run suite.yaml -o out
    says "got *********************"
    nowhere opensesame
    grep -Fx 'KEY=*********************' unzipped/out/attempts/sibling/1/results/deep/env
}

@test "masking changes no figure" {
    suite <<'END'
matched: {command: 'echo rate 91234.5', secrets: [KEY], metrics: {rate: {match: 'rate ([0-9.]+)'}}}
summary: {command: [cp, given, summary.json], files: {given: '{"report": {"wl-scores": {"rate": 91234.5}}}'}}
END
    KEY=1234.5 exits 0 seatrial run suite.yaml -o out --json
    holds '[.cases[].metrics.rate.value] == [91234.5, 91234.5]'
    says "the value of the secret KEY stands in the suite"
    [[ $(<out/attempts/matched/1/output.log) == 'rate 9******' ]]
}

@test "what is quoted or kept from a summary is masked, however it is spelt or cut" {
    cat >write.py <<'END'
import json, os, sys
key = os.environ["KEY"]
def scores(value): return {"report": {"wl-scores": value}}
open("summary.json", "w").write({
    "quoted": json.dumps(scores({"rate": key})),
    "keys": json.dumps({key: 1}),
    "broken": '{"report": %s}' % key,
    "kept": json.dumps({"app": {"name": key}, "run_info": {key: [key, int(os.environ["PIN"])]},
                        "report": {"wl-scores": {"of " + key: 5}, "units": {"of " + key: key}}}),
    "tail": "",
}[sys.argv[1]])
print("x" * 140, key * 4)
sys.exit(sys.argv[1] == "tail")
END
    suite <<'END'
w: {command: [python3, "{{suite_dir}}/write.py", "{{how}}"], secrets: [KEY, PIN], matrix: {how: [quoted, keys, broken, kept, tail]}}
END
    KEY='opensesame/"é"\and-more-than-any-message-has-room-to-quote-in-full-0123456789' PIN=80417295513 \
        exits 1 seatrial run suite.yaml -o out --json
    holds '[.cases[].verdict] == ["fail", "fail", "fail", "pass", "fail"] and (.cases[3].app.name | test("^[*]+$"))'
    says 'found the string \"****'
    nowhere opens 80417295513
}

@test "a secret is masked across blocks, line by line, in a URL, and when another is part of it" {
    suite <<'END'
w:
  secrets: [SHORT, KEY, PEM]
  command: |
    head -c 1048570 /dev/zero; echo "$KEY"
    echo "$PEM" | sed 's/^/> /'
    echo "$KEY" | sed 's/@/%40/'
END
    SHORT=open KEY=open@sesame PEM=$'first-line\nsecond-line\n' exits 0 seatrial run suite.yaml -o out
    nowhere sesame second-line
}

@test "a secret is masked however a URL spells it, and where an error quotes only its end" {
    echo 'a%2Bb/c%20sesame a%2Bb%2Fc+sesame' >urls
    suite <<'END'
w:
  secrets: [KEY]
  command: cat {{suite_dir}}/urls; echo "rate $KEY"
  metrics: {rate: {match: 'rate .* (\S+)'}}
END
    KEY='a+b/c sesame' exits 1 seatrial run suite.yaml -o out
    says "expected a number"
    never_says sesame
    nowhere sesame
}

@test "masking changes no file outside the run, whatever links to it" {
    echo "$KEY" | tee hard >soft
    suite <<<'w: {command: "ln {{suite_dir}}/hard . && ln -s {{suite_dir}}/soft .", secrets: [KEY]}'
    exits 0 seatrial run suite.yaml -o out
    nowhere opensesame
    [[ $(cat hard soft) == "$KEY"$'\n'"$KEY" && $(<out/attempts/w/1/results/hard) == '*********************' ]]
}

@test "a zip of a run that is going leaves out what is not yet masked, and kill -9 has it masked" {
    start_leaking
    zip_lacks 1234.56789
    says "the zip leaves out attempts/w/1, whose secrets are not yet masked"
    kill -KILL "$runner"
    eventually test ! -e out/attempts/w/1.seatrial-unmasked
    nowhere 1234.56789
    [[ $(<unzipped/out/attempts/w/1/output.log) == 'rate 9**********' ]]
}

@test "when the shim is killed as well, resume masks the files without knowing the secret" {
    start_leaking
    kill -STOP "$runner"
    kill -KILL "$(pgrep -P "$runner")" "$runner"
    zip_lacks 1234.56789
    exits 3 env -u KEY seatrial resume out
    nowhere 1234.56789
}

@test "an attempt that ends as the runner dies keeps its figure, and loses a secret that has since changed" {
    start_leaking
    finishes_unseen 0
    zip_lacks 1234.56789
    exits 0 seatrial resume out --json
    holds '.cases[0] | .metrics.rate.samples == [91234.56789] and .app.login == "as **********"'
    lacks out/attempts 1234.56789
}

@test "so does one that failed, with no secret set" {
    start_leaking
    finishes_unseen 1
    exits 1 env -u KEY seatrial resume out
    says "rate 9**********"
    nowhere 1234.56789
}

@test "resume masks the files of an attempt that was journalled just before the kill" {
    start_leaking
    cp out/attempts/w/1.seatrial-unmasked marker
    echo 1 >status && mv status open
    wait "$runner" || (($? == 1))
    sed -i '$d' out/journal.jsonl
    echo 1234.56789 >out/attempts/w/1/output.log
    cp marker out/attempts/w/1.seatrial-unmasked
    exits 1 env -u KEY seatrial resume out
    nowhere 1234.56789
}

@test "the secrets in engine.env reach the client and are not saved, so resume asks for them" {
    cat >client <<'END'
#!/bin/sh
echo "$REGISTRY_TOKEN $HTTPS_PROXY $CACHE" >>given
echo "no login with $REGISTRY_TOKEN or swordfish" >&2
exit 1
END
    chmod +x client
    cat >suite.yaml <<END
engine:
  type: podman
  program: $PWD/client
  env: {REGISTRY_TOKEN: letmein-77, HTTPS_PROXY: "http://me:swordfish@127.0.0.1:9", CACHE: /var/cache}
workloads: {w: {image: localhost/none, command: [true]}}
END
    exits 0 seatrial run suite.yaml --dry-run --json
    never_says letmein
    never_says swordfish
    exits 3 seatrial run suite.yaml -o out
    says "no login with ********** or *********"
    nowhere letmein swordfish
    holds '.engine.env == {REGISTRY_TOKEN: "(not saved)", HTTPS_PROXY: "(not saved)", CACHE: "/var/cache"}' out/suite.json
    [[ $(sort -u given) == "letmein-77 http://me:swordfish@127.0.0.1:9 /var/cache" ]]
    HTTPS_PROXY=http://127.0.0.1:9 exits 3 seatrial resume out
    says "engine.env.REGISTRY_TOKEN is a secret" "export REGISTRY_TOKEN"
    rm given
    HTTPS_PROXY=http://127.0.0.1:9 REGISTRY_TOKEN=letmein-78 exits 3 seatrial resume out
    [[ $(sort -u given) == "letmein-78 http://127.0.0.1:9 /var/cache" ]]
    nowhere letmein
}

@test "a secret that is too short to mask is warned of" {
    suite <<<'w: {command: [true], secrets: [KEY]}'
    KEY=abc exits 0 seatrial run suite.yaml
    says "the secret KEY has fewer than 4 characters"
}
