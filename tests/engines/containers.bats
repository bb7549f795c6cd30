#!/usr/bin/env bats
# The container engines, for real.
# shellcheck disable=SC2016,SC2154 # single-quoted text is for the containers; bats sets stderr
load helpers

IMAGE=$REGISTRY/containers/busybox:1
NO_SHELL=$REGISTRY/containers/no-shell:1

# publish NAME CHANGE...: pushes the tree in ./root as an image with those Containerfile settings.
publish() {
    tar -C root -c . | podman import -q "${@:2}" - "$1"
    podman push -q "$1"
    podman rmi "$1"
}

setup_file() {
    in_box || return 0
    cd "$BATS_FILE_TMPDIR" || return
    mkdir -p root/{bin,app,etc,tmp}
    chmod 1777 root/tmp
    cp /bin/busybox root/bin/echo
    publish "$NO_SHELL" -c 'ENTRYPOINT ["/bin/echo", "it says $HOME"]' -c 'CMD ["by default"]' -c 'USER 4321'
    cp /bin/busybox root/bin/
    for applet in sh cat sleep dd pwd touch setsid id timeout; do ln -s busybox "root/bin/$applet"; done
    publish "$IMAGE" -c 'ENV PATH=/bin' -c 'WORKDIR /app' -c 'CMD ["pwd"]'
}

# suite TEXT: one run of a workload "w" in the test image, with more keys.
suite() { printf 'repeat: 1\n%s\nworkloads:\n  w:\n    image: %s\n    %s\n' "${2:-}" "$IMAGE" "${1//$'\n'/$'\n    '}" >suite.yaml; }
log() { cat "$1/attempts/w/1/output.log"; }
run_id() { head -n 1 "$1/journal.jsonl" | jq -r .id; }
containers_of() { [[ $1 == apptainer ]] || "$1" ps -aq --filter "label=seatrial.run=$(run_id "$1")"; }
left_nothing() { [[ -z $(containers_of "$1") && ! -e $1/.seatrial-images && -z $(find "$1" -name .seatrial -o -name oom) ]]; }
gone() { ! pgrep -f "sleep $1\$" >/dev/null; }

@test "a command gets its environment, files, mounts and secret, and gives metrics" {
    mkdir 'my, data'
    echo 41 >'my, data/n'
    suite 'command: |
  printf "%s|" "$ODD" "$(cat conf)" "$PASSWORD"; touch /data/x || echo read-only
  echo "{\"report\": {\"wl-scores\": {\"n\": $(cat /data/n)}}}" >$SEATRIAL_RESULTS/summary.json
env: {ODD: "a,b=$(id) `id` \"q\""}
secrets: [PASSWORD]
files: {conf: tuned}
mounts: [{source: "my, data", target: /data, readonly: true}, {memory: 8Mi, target: /dev/shm}]
metrics: {n: {min: 41}}'
    digest=$(seatrial image check "$IMAGE" --json | jq .digest)
    for engine in podman docker apptainer; do
        PASSWORD=hunter22 exits 0 seatrial run suite.yaml -e $engine -o $engine --json
        holds ".cases[0] | .metrics.n.value == 41 and .digest == $digest"
        [[ $(log $engine) == *'a,b=$(id) `id` "q"|tuned|********|'*read-only* ]]
        run ! grep -r hunter22 $engine
        left_nothing $engine
    done
}

@test "a container's secret is masked when the runner is killed" {
    suite 'command: echo "$PASSWORD" >/results/copy; echo "got $PASSWORD"; sleep 6012
secrets: [PASSWORD]'
    for engine in podman docker apptainer; do
        PASSWORD=hunter22 seatrial run suite.yaml -e $engine -o $engine >/dev/null 2>&1 3>&- &
        eventually grep -qs got $engine/attempts/w/1/output.log
        kill -KILL $!
        eventually test ! -e $engine/attempts/w/1.seatrial-unmasked
        [[ $(log $engine) == *'got ********'* ]]
        run ! grep -r hunter22 $engine
        exits 3 seatrial resume $engine
        left_nothing $engine
    done
}

@test "the image's entry point runs, as its own user, with no shell in the image" {
    printf 'repeat: 1\nworkloads:\n  w: {image: %s}\n  given: {image: %s, args: ["$(id)", "two words"]}\n  dir: {image: %s}\n' \
        "$NO_SHELL" "$NO_SHELL" "$IMAGE" >suite.yaml
    for engine in podman docker singularity; do
        exits 0 seatrial run suite.yaml -e $engine -o $engine
        [[ $(log $engine) == *'it says $HOME by default' ]]
        [[ $(<$engine/attempts/given/1/output.log) == *'it says $HOME $(id) two words' ]]
        [[ $(<$engine/attempts/dir/1/output.log) == */app ]]
    done
}

@test "CPU time and memory are the container's, and limits are seen to apply" {
    suite 'command: "dd if=/dev/zero of=/dev/null bs=100M count=1; timeout 1 sh -c \"while :; do :; done\"; cat /proc/self/status"
resources: {cpus: 250m, memory: 256Mi, cpuset: 0}'
    echo "  idle: {image: $IMAGE, command: [sleep, 0]}" >>suite.yaml
    for engine in podman docker apptainer; do
        exits 0 seatrial run suite.yaml -e $engine -o $engine --json
        holds '.cases[0].metrics | .max_rss.value > 1e8 and .cpu_time.value > 0.02 and .cpu_time.value < 0.25 * .wall_time.value + 0.1'
        holds '.cases[1].metrics | .max_rss.value < 8e6 and .cpu_time.value < 0.05'
        [[ $(log $engine) == *$'Cpus_allowed_list:\t0\n'* ]]
    done
}

@test "a limit that the engine did not apply is not judged" {
    suite 'command: [sleep, 0]
resources: {cpus: 500m}
engine_args: {podman: [--cpus=1], docker: [--cpus=1], apptainer: [--cpus=1]}'
    for engine in podman docker apptainer; do
        exits 3 seatrial run suite.yaml -e $engine -o $engine
        says "a limit of 0.5 CPUs was asked for, but inside there is 1"
    done
}

@test "a quota may be rounded up as for systemd, and in no other way" {
    printf 'repeat: 1\nworkloads:\n' >suite.yaml
    for pair in 255:0.26 255:0.27 255:0.25 255:0.256 250:0.26; do
        echo "  w${pair//[:.]/-}: {image: $IMAGE, resources: {cpus: ${pair%:*}m}, engine_args: {podman: [--cpus=${pair#*:}]}}"
    done >>suite.yaml
    exits 3 seatrial run suite.yaml -e podman --json
    holds '[.cases[].verdict] == ["pass"] + [range(4) | "not-judged"] and .cases[0].attempts[0].notes.granted.cpus == 0.26'
}

@test "without the shim, a limit is still read back first" {
    suite 'command: [sleep, 0]
resources: {cpus: 500m, memory: 64Mi}' 'shim: false'
    cat >>suite.yaml <<END
  lifted: {image: $IMAGE, command: [touch, /results/ran], resources: {cpus: 500m},
    engine_args: {podman: [--cpus=1], docker: [--cpus=1], apptainer: [--cpus=1]}}
END
    for engine in podman docker apptainer; do
        exits 3 seatrial run suite.yaml -e $engine -o $engine
        says "w: pass" "a limit of 0.5 CPUs was asked for, but inside there is 1"
        left_nothing $engine
    done
    [[ -z $(find . -name ran) ]]
}

@test "without the shim, a container that never started is not the workload's failure" {
    suite 'command: exit 125' 'shim: false'
    echo "  refused: {image: $IMAGE, engine_args: {podman: [--no-such-option], docker: [--no-such-option]}}" >>suite.yaml
    for engine in podman docker; do
        exits 1 seatrial run suite.yaml -e $engine -o $engine
        says "w: fail" "refused: not-judged" "unknown flag"
    done
}

@test "running out of memory is told apart from being killed" {
    suite 'command: [dd, if=/dev/zero, of=/dev/null, bs=300M, count=1]
resources: {memory: 64Mi}'
    echo "  killed: {image: $IMAGE, command: 'kill -9 \$\$', resources: {memory: 64Mi}}" >>suite.yaml
    for engine in podman docker apptainer; do
        exits 1 seatrial run suite.yaml -e $engine -o $engine
        says "running out of memory" "raise resources.memory" "ended with signal 9"
        holds '[.cases[].attempts[0].outcome] == ["oom", "failed"]' $engine/result.json
        left_nothing $engine
    done
}

@test "a missing image, command or mount is explained, and other workloads still run" {
    suite 'command: [no-such-program]'
    cat >>suite.yaml <<END
  absent: {image: "${IMAGE%:*}:404"}
  unmounted: {image: $IMAGE, mounts: [{source: nowhere, target: /data}]}
  fine: {image: $IMAGE}
END
    for engine in podman docker apptainer; do
        exits 3 seatrial run suite.yaml -e $engine -o $engine
        says "cannot run 'no-such-program'" "the image does not exist" "seatrial image check" "cannot mount $PWD/nowhere" "fine: pass"
    done
}

@test "a stopped daemon is explained, and the run resumes once it is back" {
    suite 'command: [sleep, 0]'
    DOCKER_HOST=unix://$PWD/stopped.sock exits 3 seatrial run suite.yaml -e docker -o docker
    says "daemon is not running" "systemctl start docker" "seatrial resume docker"
    exits 0 seatrial resume docker
}

@test "a missing GPU runtime is explained, and nothing runs without the GPU" {
    suite 'command: [touch, /results/ran]
resources: {gpus: 1}'
    for engine in podman docker; do
        exits 3 seatrial run suite.yaml -e $engine -o $engine
        says "no working NVIDIA GPU runtime" "NVIDIA Container Toolkit"
        left_nothing $engine
    done
    exits 3 seatrial run suite.yaml -e apptainer -o apptainer
    says "asks for 1 GPU, and this machine has 0"
    [[ -z $(find . -name ran) ]]
}

@test "a timeout leaves no container, with the shim or without" {
    for shim in true false; do
        suite 'command: "trap \"\" TERM; setsid sleep 7001 & sleep 7001"' $'timeout: 1s\nshim: '$shim
        for engine in podman docker apptainer; do
            rm -rf $engine
            exits 1 seatrial run suite.yaml -e $engine -o $engine
            says "timed out after 1 s"
            left_nothing $engine
            eventually gone 7001
        done
    done
}

# Starts a run in the background, as $runner, and waits until its workload is running.
start_waiting() {
    suite "command: '[ -e /gate/started ] || { touch /gate/started; sleep $2; }'
mounts: [{source: gate, target: /gate}]"
    rm -rf gate
    mkdir gate
    seatrial run suite.yaml -e "$1" -o "$1" >/dev/null 2>&1 3>&- &
    runner=$!
    eventually test -e gate/started
}

@test "Ctrl-C leaves no container, and the run resumes" {
    for engine in podman docker apptainer; do
        start_waiting $engine 7002
        kill -INT $runner
        wait $runner || (($? == 130))
        left_nothing $engine
        gone 7002
        exits 0 seatrial resume $engine --json
        holds '[.cases[0].attempts[].outcome] == ["interrupted", "ok"]'
    done
}

@test "after kill -9 the workload ends, and resume removes its container" {
    for engine in podman docker apptainer; do
        start_waiting $engine 7003
        kill -KILL $runner
        eventually gone 7003
        exits 0 seatrial resume $engine
        left_nothing $engine
    done
}

@test "a container that is busy just after a kill is removed, and one that stays so does not stop a resume" {
    mkdir spies
    cat >spies/podman <<END
#!/bin/sh
if [ "\$1" = rm ] && echo "\$*" | grep -q -- '-0\$' && echo >>"$PWD/tries" && [ "\$(wc -l <"$PWD/tries")" -le "\$BUSY" ]; then
    echo 'Error: unlinkat /var/lib/containers/storage/overlay/merged: device or resource busy' >&2
    exit 125
fi
exec $(command -v podman) "\$@"
END
    chmod +x spies/podman
    for busy in 2 9999; do
        rm -rf podman tries
        start_waiting podman 7005
        kill -KILL $runner
        eventually gone 7005
        BUSY=$busy PATH=$PWD/spies:$PATH exits 0 seatrial resume podman
        if ((busy > 2)); then
            says 'could not remove the container' 'resource busy'
            exits 0 seatrial clean -e podman
        fi
        left_nothing podman
    done
}

@test "a copy of a live run leaves the original's container alone" {
    for engine in podman docker; do
        start_waiting $engine 7006
        cp -r $engine $engine-copy
        exits 2 seatrial resume $engine-copy
        mv $engine hidden # as if it were out of sight, in another mount namespace
        exits 0 seatrial resume $engine-copy
        says 'this is a copy of the run'
        mv hidden $engine
        [[ -n $(containers_of $engine) ]]
        run ! gone 7006
        kill -INT $runner
        wait $runner || (($? == 130))
    done
}

@test "a case that has yet to run does not resume on a tag that has moved since another case ran" {
    local moving=localhost/moving:1
    podman pull -q "$IMAGE"
    podman pull -q "$NO_SHELL"
    podman tag "$IMAGE" $moving
    IMAGE=$moving suite "command: [/bin/echo]
mounts: [{source: late, target: /late}]"
    echo "  first: {image: $moving, command: [/bin/echo]}" >>suite.yaml
    exits 3 seatrial run suite.yaml -e podman -o out
    mkdir late
    podman tag "$NO_SHELL" $moving
    exits 3 seatrial resume out
    says 'its image has changed since the run began'
    podman tag "$IMAGE" $moving
    exits 0 seatrial resume out
    podman rmi $moving
}

@test "clean removes a killed run's container, and neither a live run's nor a stranger's" {
    for engine in podman docker; do
        start_waiting $engine 7004
        $engine create --name seatrial-stranger "$IMAGE"
        exits 0 seatrial clean -e $engine
        [[ -n $(containers_of $engine) ]]
        kill -KILL $runner
        wait $runner || :
        exits 0 seatrial clean --dry-run
        says "would remove the $engine container seatrial-$(run_id $engine)-0"
        [[ -n $(containers_of $engine) ]]
        exits 0 seatrial clean -e $engine
        [[ -z $(containers_of $engine) ]]
        $engine rm seatrial-stranger
    done
}

@test "an image is pulled before any step, and removed afterwards only if this run pulled it" {
    for engine in podman docker; do
        $engine pull -q "$IMAGE"
        $engine rmi -f "$NO_SHELL" || :
        suite "command: [sleep, 0]" "remove_images: true"
        echo "  other: {image: $NO_SHELL}" >>suite.yaml
        exits 0 seatrial run suite.yaml -e $engine -o $engine
        [[ $stderr == "pulling $NO_SHELL"$'\n'starting* ]]
        $engine image inspect "$IMAGE"
        run ! $engine image inspect "$NO_SHELL"
    done
}

@test "copies start together, beside a server that is ready first" {
    mkdir -m 777 common
    cat >suite.yaml <<END
repeat: 1
x-box: &box {image: $IMAGE, mounts: [{source: common, target: /common}]}
workloads:
  w: {<<: *box, command: [cat, /common/served], copies: 2, beside: [server]}
  server: {<<: *box, command: "sleep 0.3; touch /common/served; echo listening; sleep 7005", support: true, ready: listening}
END
    for engine in podman docker apptainer; do
        rm -f common/served
        exits 0 seatrial run suite.yaml -e $engine -o $engine --json
        holds '.cases[0].attempts | map(.outcome) == ["ok", "ok", "stopped"]'
        left_nothing $engine
    done
}

@test "a builtin workload needs no image to be named" {
    printf 'repeat: 1\nworkloads:\n  w: {builtin: track, args: [-p, 100, -t, 1], resources: {cpus: 1}}\n' >suite.yaml
    for engine in podman docker apptainer; do
        exits 0 seatrial run suite.yaml -e $engine -o $engine --json
        holds '.cases[0] | .metrics.track.value > 0 and .run_info.threads == 1 and (.digest | startswith("sha256:"))'
    done
}

@test "apptainer runs a SIF, a sandbox and an oras:// image" {
    apptainer -q build --no-https image.sif "docker://$IMAGE"
    apptainer -q build --sandbox --no-https tree "docker://$IMAGE"
    apptainer -q push -U --no-https image.sif "oras://$REGISTRY/containers/sif:1"
    printf 'repeat: 1\nworkloads:\n  w: {matrix: {image: [image.sif, ./tree, "oras://%s"]}, args: [sh, -c, "echo n 7"], metrics: {n: {match: "n (7)"}}}\n' \
        "$REGISTRY/containers/sif:1" >suite.yaml
    exits 0 seatrial run suite.yaml -e apptainer --json
    holds "(.cases | length) == 3 and .cases[0].digest == \"sha256:$(sha256sum <image.sif | cut -d' ' -f1)\""
}

@test "a user who is not root runs apptainer, and docker through its socket" {
    mkdir bin
    cp "$BUILD"/seatrial{,-shim,-workload} bin/
    exits 0 as_nobody bin/seatrial run -e apptainer --runs 1 --image "$IMAGE" -o apptainer -- id -u
    [[ $(<apptainer/attempts/id/1/output.log) == *65534 ]]
    exits 3 as_nobody bin/seatrial run -e docker --runs 1 --image "$IMAGE" -o refused -- id -u
    says "this user may not use the engine's daemon"
    exits 0 setpriv --reuid 65534 --regid "$(stat -c %g /run/docker.sock)" --clear-groups env DOCKER_CONFIG="$PWD" \
        bin/seatrial run -e docker --runs 1 --image "$NO_SHELL" -o docker -- /bin/echo hello
    left_nothing docker
}

@test "rootless podman, with no subordinate IDs and cgroup v1, runs what it can and explains the rest" {
    mkdir bin
    cp "$BUILD"/seatrial{,-shim,-workload} bin/
    rootless() { as_nobody env XDG_RUNTIME_DIR="$runtime" STORAGE_DRIVER=vfs bin/seatrial "$@" -e podman; }
    runtime=$(mktemp -d /run/rootless.XXXXXX)
    chown 65534 "$runtime"
    # The box's /proc is partly read-only, so a user's container cannot mount one of its own.
    suite 'resources: {cpus: 500m}' 'engine: {args: {podman: [--network=none, --pid=host]}}'
    printf '  stranger: {image: %s}\n  own: {builtin: track, args: [-p, 100, -t, 1]}\n' "$NO_SHELL" >>suite.yaml
    exits 3 rootless check suite.yaml
    says "this user has no subordinate IDs" "resources.cpus of w cannot be applied" "ignores limits under cgroup v1"
    exits 3 rootless run suite.yaml
    says "w: not-judged" "ignores limits under cgroup v1" "stranger: not-judged" "--add-subuids" "own: pass"
    echo 'shim: false' >>suite.yaml
    exits 3 rootless run suite.yaml --only w --only stranger
    says "ignores limits under cgroup v1" "--add-subuids"
}

@test "OpenCL's ICD file is bound where the host has one" {
    [[ -e /etc/OpenCL/vendors/nvidia.icd ]] || echo libnvidia-opencl.so.1 | install -D /dev/stdin /etc/OpenCL/vendors/nvidia.icd
    suite 'resources: {gpus: all}'
    exits 0 seatrial run suite.yaml -e docker --dry-run
    says "--gpus all -v /etc/OpenCL/vendors/nvidia.icd:/etc/OpenCL/vendors/nvidia.icd:ro"
    exits 0 seatrial run suite.yaml -e apptainer --dry-run
    says "--nv -B /etc/OpenCL:/etc/OpenCL:ro"
}

@test "a sweep goes on past a point that is killed, and a neighbour runs throughout" {
    for engine in podman docker; do
        suite 'command: [dd, if=/dev/zero, of=/dev/null, bs=64M, count=1]'
        exits 1 seatrial run suite.yaml -e $engine --sweep memory=24Mi,200Mi --json
        holds '.sweeps[0] | [.points[].outcome] == ["oom", "ok"] and .resources == {memory: "200Mi"}'
    done
    suite 'command: [sleep, 1]' 'interference: pairs'
    echo "  n: {image: $IMAGE, command: [sleep, 100], support: true}" >>suite.yaml
    for engine in podman docker apptainer; do
        exits 0 seatrial run suite.yaml -e $engine -o $engine --json
        holds '.interference[0] | .overlap >= 0.95 and (.slowdown.value - 1 | fabs) < 0.2'
        left_nothing $engine
    done
}

@test "prepare runs inside the container" {
    suite $'prepare: pwd >/tmp/made\ncommand: cat /tmp/made'
    exits 0 seatrial run suite.yaml -e podman -o out
    [[ $(log out) == /* && ! -e /tmp/made ]]
}
