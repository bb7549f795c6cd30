# Limits and telemetry under pure cgroup v2, with Debian 13's systemd and rootless podman. limits.sh does it in one boot.
load ../cli/helpers

write_suites() {
    local spin='"timeout 2 sh -c \"while :; do :; done\"; true"' fill='[dd, if=/dev/zero, of=/dev/null, bs=64M, count=1]'
    local podman=$'repeat: 1\nengine: {type: podman, start_timeout: 10m}\nx-box: &box {image: "localhost/busybox:lab", command: ["true"]}\nworkloads:'
    cat >native.yaml <<END
repeat: 1
workloads:
  quota: {command: $spin, resources: {cpus: 255m}}
  swapless: {command: $fill, resources: {memory: 16Mi}}
  pinned: {command: ["true"], resources: {cpuset: 1}}
  below: {command: $spin, resources: {memory: 64Mi}}
  greedy: {command: ["true"], resources: {cpus: 1}}
END
    echo 'workloads: {w: {command: "touch /home/ann/started; sleep 600", resources: {cpus: 500m}}}' >killed.yaml
    cat >podman.yaml <<END
$podman
  quota: {<<: *box, command: $spin, resources: {cpus: 255m, memory: 64Mi}}
  rounded: {<<: *box, resources: {cpus: 755m}, engine_args: {podman: [--runtime=/opt/runc]}}
  swapless: {<<: *box, command: $fill, resources: {memory: 32Mi}}
  pinned: {<<: *box, resources: {cpuset: 0}}
  greedy: {<<: *box, resources: {memory: 700Mi}}
END
    cat >bare.yaml <<END
$podman
  cpus: {<<: *box, resources: {cpus: 1}}
  memory: {<<: *box, resources: {memory: 64Mi}, engine_args: {podman: [--runtime=runc]}}
  stranger: {<<: *box, engine_args: {podman: [--user=4321]}}
END
    echo "$podman {w: {<<: *box, resources: {cpus: 500m}}}" >dropped.yaml
    echo "$podman {w: {<<: *box, resources: {memory: 64Mi}}}"$'\nshim: false' >unshimmed.yaml
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    write_suites
    "$ROOT/tests/lab/lab" make-image localhost/busybox:lab busybox.tar
    VM_SECONDS=${VM_SECONDS:-1500} "$ROOT/tests/lab/with-vm" --debian-13 . "/host$BATS_TEST_DIRNAME/limits.sh" "/host$BUILD"
}
setup() { cd "$BATS_FILE_TMPDIR" || return; }

# ended NAME CODE: the guest's command of that name ended so. Its JSON becomes the output.
ended() {
    output=$(<"$1.json")
    [[ $(<"$1.status") == "$2" ]] || { echo "exit status $(<"$1.status"), not $2: $output $(<"$1.log")"; return 1; }
}

# case_holds WORKLOAD FILTER: of that case, with its attempt's notes beside its own keys.
case_holds() { holds ".cases[] | select(.workload == \"$1\") | . + .attempts[0].notes | $2"; }

# refused WORKLOAD CAUSE HINT
refused() { case_holds "$1" ".verdict == \"not-judged\" and (.reason | test(\"$2\")) and (.hint | test(\"$3\"))"; }

# found NAME STATUS MESSAGE HINT: that check says so of the engine. Its verdict is about the guest's offline CPU.
found() {
    holds "any(.groups[0].findings[]; .layer == \"engine\" and .status == \"$2\" and (.message | test(\"$3\")) and (.hint | test(\"$4\")))" "$1.json"
}

@test "a quota holds and is seen to throttle: for root, for a user, and in rootless podman" {
    for name in root user podman; do
        ended $name 1
        case_holds quota '.verdict == "pass" and .granted.cpus == 0.255 and all(.flags[]; .kind != "throttled")'
        case_holds quota '.telemetry | .throttled > 0 and .cpus < 0.5 and .memory_used > 0 and .pressure_cpu > 0 and .pressure_memory >= 0'
    done
}

@test "a workload above its memory limit is killed, though the machine has swap" {
    for name in root user podman; do
        ended $name 1
        case_holds swapless '.attempts[0].outcome == "oom"'
    done
}

@test "a quota on seatrial itself bounds the usable CPUs, is flagged where it throttles, and cannot be exceeded" {
    ended root 1
    holds '.host.usable_cpus == 0.5'
    case_holds below '.granted.cpus == 0.5 and .telemetry.throttled > 0 and any(.flags[]; .kind == "throttled")'
    refused greedy "seatrial itself may use 0.5" "ask for less"
}

@test "a user's slice keeps its limit" {
    ended user 1
    case_holds quota '.granted.memory == 600 * 1048576'
    ended podman 1
    refused greedy "containers may use 600 MiB" "ask for less"
}

@test "a user without a cgroup can pin CPUs, and is told how to get the other limits" {
    ended pinned 0
    holds '.host.usable_cpus == 2'
    case_holds pinned '.granted.cpus == 1'
    ended sessionless 3
    refused quota "cannot limit CPUs here" "log in as this user"
    ended undelegated 3
    refused quota "the cpu controller is not delegated" "Delegate=cpu"
    refused swapless "the memory controller is not delegated" "Delegate=cpu"
}

@test "no cgroup or container is left, even by a runner that was killed" {
    grep 'seatrial-run-[0-9]*-0$' running.cgroups
    diff /dev/null <(cat native.cgroups podman.cgroups podman.containers)
}

@test "runc's rounding of a quota is accepted, and reported" {
    ended podman 1
    case_holds rounded '.verdict == "pass" and .granted.cpus == 0.76'
}

@test "a controller that is not delegated is named, under crun and runc" {
    ended podman 1
    refused pinned "the cpuset controller is not delegated" "Delegate=cpu cpuset"
    ended bare 3
    refused cpus "the cpu controller is not delegated" "Delegate=cpu"
    refused memory "the memory controller is not delegated" "Delegate=cpu"
}

@test "an image's user who has no subordinate ID is explained" {
    ended bare 3
    refused stranger "no subordinate ID" "usermod --add-subuids"
}

@test "a limit that podman drops without a session is not judged, with the shim or without" {
    for name in dropped unshimmed; do
        ended $name 3
        refused w "but inside there is none: rootless podman has no cgroup" "log in as this user"
    done
}

@test "check says all that beforehand, and blames no limit that holds" {
    found podman-check unknown "resources.cpuset of pinned cannot be applied" "Delegate=cpu cpuset"
    found podman-check unknown "greedy: .* may use 600 MiB" "ask for less"
    holds '[.groups[0].findings[] | select(.layer == "engine" and .status != "pass")] | length == 2' podman-check.json
    found bare-check warn "no subordinate IDs" "usermod --add-subuids"
    for controller in cpu cpuset memory; do found bare-check warn "the $controller controller is not delegated" "Delegate="; done
}
