#!/usr/bin/env bats
# Running a suite natively: repetition, metrics, failures and verdicts.
# shellcheck disable=SC2016,SC2154 # single-quoted text is for the workloads; bats sets stderr
load helpers

# Each attempt of a workload with this command prints the next of the given values.
yields() {
    printf '%s\n' "$@" >values
    echo "'echo rate \$(head -n 1 $PWD/values); sed -i 1d $PWD/values'"
}
RATE='match: "rate (\\S+)"'

@test "a command needs no suite, and runs where it was typed" {
    echo '{{not a placeholder}} $HOME' >note
    exits 0 seatrial run --runs 3 --json -- grep -F '{{not a placeholder}} $HOME' note
    holds '.format == 1 and .verdict == "pass" and .score == null and .finished'
    holds '.cases[0].metrics | keys == ["cpu_time", "max_rss", "wall_time"] and all(.[]; (.samples | length) == 3 and .low <= .value and .value <= .high)'
    [[ $output == "$(cat seatrial-runs/grep-*/result.json)" ]]
    conforms result seatrial-runs/grep-*/result.json
}

@test "braces in a command stay text unless they are swept" {
    exits 0 seatrial run --runs 1 -o out --sweep n=1,2 -- echo '{{n}} {{other}} \{{other}} {{.Go}}'
    [[ $(<out/attempts/echo@1/1/output.log) == '2 {{other}} \{{other}} {{.Go}}' ]]
}

@test "the result says what ran where" {
    exits 0 taskset -c "$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" seatrial run --runs 1 --json -- true
    holds ".version == \"$(seatrial --version | cut -d' ' -f2)\" and (.suite.hash | test(\"^[0-9a-f]{64}$\"))"
    holds ".host | .kernel == \"$(uname -r)\" and .usable_cpus <= 1 and .memory > 1e8 and .topology.threads >= 1 and has(\"governor\")"
}

@test "the median, its interval and the score are those of the documented example" {
    printf 'repeat: {runs: 3, warmup: 1}\nworkloads:\n  w:\n    command: %s\n    metrics: {fps: {%s, reference: 100, min: 80, unit: frames/s}}\n' \
        "$(yields 5 101 102 104)" "$RATE" >suite.yaml
    exits 0 seatrial run suite.yaml -o out
    says "102.0 98.61 to 106.2 frames/s 1.02" "gate: min 80 frames/s, pass" "score 1.020 (95% interval 0.9861 to 1.062)" "verdict pass"
    holds '.cases[0] | .metrics.fps.samples == [101, 102, 104] and (.attempts | map(.warmup)) == [true, false, false, false]' out/result.json
    conforms result out/result.json
    [[ $(awk 'length > 80' <<<"$output") == "" ]]
}

@test "the score weighs workloads, in either direction" {
    cat >suite.yaml <<END
repeat: 1
workloads:
  fast: {command: echo rate 800, weight: 2, metrics: {r: {$RATE, reference: 100}}}
  slow: {command: echo rate 80, metrics: {r: {$RATE, reference: 10, better: lower}}}
END
    exits 0 seatrial run suite.yaml --json
    holds '.score | (.value - 2 | fabs) < 1e-12 and .low == null'
    exits 0 seatrial run suite.yaml --only fast
    says "score 8.000" "not comparable"
}

@test "a gate passes, fails, or is straddled" {
    gate() {
        printf 'repeat: 3\nworkloads: {w: {command: %s, metrics: {r: {%s, %s}}}}\n' "$(yields 101 102 104)" "$RATE" "$2" >suite.yaml
        exits "$1" seatrial run suite.yaml
    }
    gate 0 'min: 98, max: 107'
    gate 1 'min: 107'
    says "r is 102.0, below its min of 107"
    gate 1 'max: 98'
    gate 4 'min: 100'
    says "straddles its min of 100" "verdict inconclusive"
}

@test "repeating stops once precise, or at its limits with a warning" {
    precise() {
        printf 'repeat: {precision: 2%%, %s}\nworkloads: {w: {command: %s, metrics: {r: {%s}}}}\n' "$1" "$(yields "${@:2}")" "$RATE" >suite.yaml
        exits 0 seatrial run suite.yaml
    }
    precise 'min: 3' 100 100 100 100
    says "pass, 3 runs"
    precise 'min: 3' 100 101 102 101 101 101 101
    says "pass, 5 runs"
    precise 'max: 4' 100 150 80 120 100
    says "pass, 4 runs" "not 2.0%" "noisy"
    precise 'min: 3, budget: 1us' 100 150 80 120 100
    says "pass, 3 runs"
}

@test "a drifting series is pointed out" {
    printf 'repeat: 6\nworkloads: {w: {command: %s, metrics: {r: {%s}}}}\n' "$(yields 100 98.1 96 94.1 92 90)" "$RATE" >suite.yaml
    exits 0 seatrial run suite.yaml
    says "r drifts down by 11%"
}

@test "cases take turns in alternating order, or run in sequence if asked" {
    printf 'repeat: {runs: 3, warmup: 1}\nworkloads: {w: {command: "printf {{x}} >>%s/order", matrix: {x: [a, b, c]}}}\n' "$PWD" >suite.yaml
    exits 0 seatrial run suite.yaml
    [[ $(<order) == abcabccbaabc ]]
    rm order
    echo 'order: sequence' >>suite.yaml
    exits 0 seatrial run suite.yaml
    [[ $(<order) == aaaabbbbcccc ]]
}

@test "a failure gives its exit code or signal, last lines and log, and no score" {
    cat >suite.yaml <<END
workloads:
  good: {command: echo rate 1, metrics: {r: {$RATE, reference: 1}}}
  exits: {command: "seq 100; echo rate 5; exit 7", metrics: {r: {$RATE}}}
  crashes: {command: 'kill -SEGV \$\$'}
END
    exits 1 seatrial run suite.yaml -o out
    says "exit code 7" "| 100 | rate 5" "log: out/attempts/exits/1/output.log" "signal 11" "good: pass, 5 runs"
    holds '.score == null and .cases[1].metrics == {} and .cases[1].attempts[0].exit_code == 7' out/result.json
    conforms result out/result.json
}

@test "a retry replaces a failed attempt only while retries last" {
    retry() {
        printf 'repeat: 2\nretries: %s\nworkloads: {w: {command: %s, metrics: {r: {%s}}}}\n' "$2" "$(yields 1 x y 2)" "$RATE" >suite.yaml
        exits "$1" seatrial run suite.yaml --json
    }
    retry 0 2
    holds '.cases[0] | .metrics.r.samples == [1, 2] and (.attempts | map(.outcome)) == ["ok", "failed", "failed", "ok"]'
    holds 'any(.warnings[]; . == "w: 2 failed attempts were retried")'
    retry 1 1
}

@test "on_failure: stop leaves the other cases not judged" {
    printf 'on_failure: stop\nworkloads: {a: {command: [false]}, b: {command: [true]}}\n' >suite.yaml
    exits 1 seatrial run suite.yaml --json
    holds '.cases[1] | .verdict == "not-judged" and .attempts == []'
}

@test "what cannot be run or enforced here is not judged" {
    cat >suite.yaml <<END
workloads:
  absent: {command: [no-such-program]}
  boxed: {image: some/image}
  volume: {command: [true], mounts: [{claim: data, target: /data}]}
  elsewhere: {command: [true], resources: {cpuset: 8000}}
  secret: {command: [true], secrets: [NOT_SET_ANYWHERE]}
END
    exits 3 seatrial run suite.yaml
    says "cannot run 'no-such-program'" "has an image and no command" "cannot mount a claim" "cpuset 8000 was asked for" "NOT_SET_ANYWHERE is not set"
    never_says "pass"
}

@test "a machine that lacks what the suite requires runs nothing" {
    printf 'require: {cpus: 8000}\nworkloads: {w: {command: [touch, %s/ran]}}\n' "$PWD" >suite.yaml
    exits 1 seatrial run suite.yaml
    [[ ! -e ran ]]
}

@test "metrics come from a summary, by name or by key" {
    cat >suite.yaml <<'END'
repeat: 1
workloads:
  w:
    command: cp given $SEATRIAL_RESULTS/summary.json
    files:
      given: '{"run_info": {"copies": 1}, "app": {"name": "x"}, "report": {"wl-scores": {"a": 2, "b": 3}, "wl-stats": {"sd": NaN}, "cold": 0.5}}'
    metrics: {a: {reference: 4}, cold: {key: report.cold, better: lower}}
END
    exits 0 seatrial run suite.yaml --json
    holds '.score.value == 0.5 and (.cases[0] | .metrics.b.value == 3 and .metrics.cold.value == 0.5 and .app.name == "x")'
}

@test "a missing or wrong summary names the file, the key, what was found and what was expected" {
    wrong() {
        rm -rf out
        jq -n --arg text "$1" '{workloads: {w: {command: ["true"], files: {(if $text == "" then "other.json" else "summary.json" end): $text}, metrics: {a: {reference: 1}}}}}' >suite.json
        exits 1 seatrial run suite.json -o out
        says "out/attempts/w/1/results/summary.json" "${@:2}"
    }
    wrong '' "found none; that directory has other.json"
    wrong '{"report": {"wl-scores": {"a": 1,}}}' "summary.json:1:34: not valid JSON"
    wrong '{"report": {"wl-scores": {"b": 1}}}' "report.wl-scores.a: expected a finite number, found nothing (present: b)"
    wrong '{"report": {"wl-scores": {"a": "12"}}}' 'found the string "12"'
    wrong '{"report": {"wl-scores": {"a": NaN}}}' "expected a finite number, found NaN"
    wrong '{"wl-scores": {"a": 1}}' "report: expected an object" "flat-summary"
}

@test "a summary that is a FIFO is refused, not waited for" {
    exits 1 seatrial run -- sh -c 'mkfifo $SEATRIAL_RESULTS/summary.json'
    says "is not a regular file"
}

@test "output that is not a clean number never becomes a sample" {
    bad() {
        printf 'workloads: {w: {command: "echo %s", metrics: {r: {%s, reference: 1}}}}\n' "$1" "$RATE" >suite.yaml
        exits 1 seatrial run suite.yaml
        says "$2"
    }
    bad "nothing" "no line of the output matches"
    bad "rate 1,234" "found '1,234'"
    bad "rate nan" "found 'nan'"
    bad "rate 0" "expected a number above zero"
}

@test "large and binary output goes to the log whole, and is shown safely" {
    exits 1 seatrial run -o out -- sh -c 'head -c 30000000 /dev/zero; printf "\n\377\033[2J\033]0;title\007end\n"; exit 1'
    [[ $(stat -c %s out/attempts/sh/1/output.log) == 30000020 && $output != *$'\033'* ]]
    holds '.cases[0].attempts[0].tail | endswith("end")' out/result.json
}

@test "parameters stay text in a shell command" {
    cat >suite.yaml <<'END'
repeat: 1
workloads:
  w:
    command: |
      # it's a comment
      printf '[%s]' {{x}} "{{x}}" 'a{{x}}'
    matrix: {x: ["$(touch hit); 'one' \"two\" *"]}
END
    exits 0 seatrial run suite.yaml -o out
    text='$(touch hit); '\''one'\'' "two" *'
    [[ $(<out/attempts/w@0/1/output.log) == "[$text][$text][a$text]" && -z $(find . -name hit) ]]
}

@test "a secret reaches the workload and no file" {
    printf 'workloads: {w: {command: "echo got $API_TOKEN; exit 1", secrets: [API_TOKEN]}}\n' >suite.yaml
    API_TOKEN=opensesame exits 1 seatrial run suite.yaml -o out
    says "got **********"
    run ! grep -r opensesame out
}

@test "a program beside the suite is found from anywhere" {
    mkdir there
    printf '#!/bin/sh\ncat "$1"\n' >there/show
    chmod +x there/show
    echo 'rate 9' >there/data
    printf 'repeat: 1\nworkloads: {w: {command: [./show, "{{suite_dir}}/data"], metrics: {r: {%s, min: 9}}}}\n' "$RATE" >there/suite.yaml
    exits 0 seatrial run there/suite.yaml
}

@test "copies meet at a barrier, and their rates add up" {
    cat >suite.yaml <<END
repeat: 1
workloads:
  w:
    command: 'touch $PWD/{{copy}}; until [ -e $PWD/0 ] && [ -e $PWD/1 ] && [ -e $PWD/2 ]; do sleep 0.01; done; echo rate 1{{copy}}'
    copies: 3
    metrics: {r: {$RATE}, delay: {$RATE, better: lower}}
END
    exits 0 seatrial run suite.yaml --json
    holds '.cases[0] | .metrics.r.value == 33 and .metrics.delay.value == 12 and (.attempts | map(.metrics.r)) == [10, 11, 12]'
}

@test "one copy's failure ends the others" {
    printf 'workloads: {w: {command: "[ {{copy}} = 1 ] && exit 9; sleep 600", copies: 2}}\n' >suite.yaml
    exits 1 seatrial run suite.yaml --json
    holds '.cases[0] | (.reason | contains("copy 1: ended with exit code 9")) and .attempts[0].outcome == "stopped"'
}

@test "a supporting workload starts first, is kept running, and is stopped" {
    cat >suite.yaml <<END
repeat: 1
workloads:
  w: {command: '[ -s $PWD/beats ] && until [ \$(wc -l <$PWD/beats) -ge 3 ]; do sleep 0.01; done', beside: [heart]}
  heart: {command: 'sleep 0.1; echo >>$PWD/beats; echo beating', support: true, ready: beating}
END
    exits 0 seatrial run suite.yaml -o out --json
    holds '(.cases | length) == 1 and (.cases[0].attempts | map([.outcome, .beside])) == [["ok", null], ["stopped", "heart"]]'
    exits 0 seatrial report out
}

@test "a supporting workload that dies, or is never ready, gives no pass" {
    printf 'workloads: {w: {command: [sleep, 600], beside: [s]}, s: {command: "exit 4", support: true}}\n' >suite.yaml
    exits 1 seatrial run suite.yaml
    says "'s', which runs beside it: ended with exit code 4"
    printf 'engine: {start_timeout: 1s}\nworkloads: {w: {command: [true], beside: [s]}, s: {command: [sleep, 600], support: true, ready: up}}\n' >suite.yaml
    exits 3 seatrial run suite.yaml
    says "within 1 s"
}

@test "a dry run shows the commands and starts nothing" {
    printf 'workloads: {w: {command: [touch, "%s/a b", "{{n}}"], matrix: {n: [1, 2]}}}\n' "$PWD" >suite.yaml
    exits 0 seatrial run suite.yaml --dry-run -o out
    says "w n=2: 5 runs" "touch '$PWD/a b' 2"
    [[ ! -e out && ! -e 'a b' ]]
    exits 0 seatrial run suite.yaml --dry-run --json
    holds '.cases[1].members[0][2] == "2"'
}

@test "each engine gets its own flags for each maker's GPUs" {
    flags() {
        printf 'workloads: {w: {image: x, resources: {gpus: %s, gpu_vendor: %s}}}\n' "$3" "$2" >suite.yaml
        exits 0 env -u CUDA_VISIBLE_DEVICES PATH=/nowhere "$BUILD/seatrial" run suite.yaml -e "$1" --dry-run
        says "$4"
    }
    flags docker nvidia all "--gpus all"
    flags docker nvidia 2 "--gpus '\"device=0,1\"'"
    flags podman nvidia 2 "--device nvidia.com/gpu=0 --device nvidia.com/gpu=1"
    flags docker amd 1 "--device /dev/kfd --device /dev/dri -e ROCR_VISIBLE_DEVICES=0"
    flags podman intel all "--device /dev/dri"
    flags apptainer nvidia all "--nv"
    flags apptainer amd all "--rocm"
    flags apptainer intel all "-B /dev/dri"
}

@test "under SELinux a container can use its mounts, with the shim or without, and nothing is relabelled" {
    mkdir -p tree/sys/fs/selinux
    touch tree/sys/fs/selinux/enforce
    for shim in true false; do
        echo "{shim: $shim, workloads: {w: {image: x, mounts: [{source: tree, target: /data}]}}}" >suite.yaml
        exits 0 env SEATRIAL_SYSROOT="$PWD/tree" PATH=/nowhere "$BUILD/seatrial" run suite.yaml -e podman --dry-run
        says --security-opt=label=disable "-v $PWD/tree:/data "
    done
}

@test "an engine that is not installed leaves the run not judged" {
    exits 3 env PATH=/nowhere "$BUILD/seatrial" run -e podman --image x -- true
    says "podman is not installed"
}

@test "progress is one live line on a terminal, and NO_COLOR is honoured" {
    on_terminal() { TERM=xterm script -qec "seatrial run --runs 2 -- sleep 0.11" /dev/null; }
    shown=$(NO_COLOR='' on_terminal)
    [[ $shown == *$'\r[########        ] 1/2'* && $shown == *$'\033[1;32mpass'* ]]
    [[ $(NO_COLOR=1 on_terminal) != *$'\033'* ]]
    exits 0 seatrial run --runs 2 -- true
    [[ $stderr == *'[2/2] true, run 2: wall_time'* && $stderr$output != *[$'\r\033']* ]]
}

@test "bad usage exits with 2 and says what to do" {
    exits 2 seatrial rnu
    says "did you mean 'run'?"
    exits 2 seatrial run quik
    says "did you mean 'quick'?"
    exits 2 seatrial run quick --run 3
    says "did you mean '--runs'?"
    exits 2 seatrial run quick -e dokcer
    says "did you mean 'docker'?"
    exits 2 seatrial run quick --only trak
    says "did you mean 'track'?"
    exits 2 seatrial run --sweep n=1,2 -- true
    says "does not use {{n}}"
    exits 2 seatrial run sleep 1
    says "put -- before a command"
    [[ ! -e seatrial-runs ]]
}

@test "every command has help with examples" {
    for command in $(seatrial --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'); do
        exits 0 seatrial "$command" --help
        says "Examples:"
        seen=$((${seen:-0} + 1))
    done
    ((seen >= 6))
}
