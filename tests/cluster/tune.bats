#!/usr/bin/env bats
# `tune:` on the lab's nodes. Each holder takes its node's /var/tune for the root of /sys and /run.
load helpers

OWN_IMAGE=localhost/tune-test:1

setup_file() {
    in_lab || return 0
    seatrial image build -o "$BATS_FILE_TMPDIR/image.tar" --name $OWN_IMAGE
    "$LAB" load-image "$BATS_FILE_TMPDIR/image.tar"
}

tree() { echo "$SEATRIAL_LAB_DIR/cluster/node$1/var/tune"; }
governor() { echo "$(tree "$1")/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"; }
all_are() { [[ $(<"$(governor 1)") == "$1" && $(<"$(governor 2)") == "$1" ]]; }
restored() { all_are powersave && [[ ! -e $(tree 1)/run/seatrial/tune.json ]]; }

setup() {
    need_lab
    cluster_setup
    for node in 1 2; do
        mkdir -p "$(dirname "$(governor $node)")"
        echo powersave >"$(governor $node)"
        rm -rf "$(tree $node)"/{run,finish,began}
    done
}

# suite COMMAND [KEYS OF TUNE]
suite() {
    cat >suite.yaml <<END
engine: {type: kubernetes, builtin_image: $OWN_IMAGE, start_timeout: 2m}
repeat: 1
nodes: {names: [node1, node2]}
tune:
  governor: performance
  ${2:-}
  patch:
    spec:
      containers:
        - name: workload
          env: [{name: SEATRIAL_SYSROOT, value: /tree}]
          volumeMounts: [{name: tree, mountPath: /tree}]
      volumes: [{name: tree, hostPath: {path: /var/tune}}]
workloads:
  w: {image: $IMAGE, command: "$1", mounts: [{source: /var/tune, target: /tree}], pod: {user: "0"}}
END
}

start() {
    allow_privileged_pods
    suite "touch /tree/began; until [ -e /tree/finish ]; do sleep 0.2; done" "$@"
    seatrial run suite.yaml -o run >log 2>&1 3>&- &
    runner=$!
    eventually test -e "$(tree 1)/began" -a -e "$(tree 2)/began" || { cat log; return 1; }
}

finish() { touch "$(tree 1)/finish" "$(tree 2)/finish"; }

@test "each node is tuned for the run, and restored before it ends" {
    allow_privileged_pods
    suite "grep -x performance /tree/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"
    exits 0 seatrial run suite.yaml -o run --json
    holds '.engine.tune | (.nodes | keys == ["node1", "node2"]) and .unrestored == null'
    restored
}

@test "a workload that spans nodes has all of them tuned" {
    allow_privileged_pods
    suite "grep -x performance /tree/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"
    sed -i 's/^  w: {/&span: 2, /' suite.yaml
    exits 0 seatrial run suite.yaml -o run --json
    holds '.engine.tune.nodes | keys == ["node1", "node2"]'
    restored
}

@test "a namespace that refuses privileged pods, or a node that cannot be tuned, leaves the run not judged" {
    suite true
    exits 3 seatrial run suite.yaml -o refused
    says "PodSecurity" "privileged pod"
    allow_privileged_pods
    rm "$(governor 2)"
    exits 3 seatrial run suite.yaml -o run
    says "tune: node2: cannot set the governor"
    never_says "not every setting"
    [[ $(<"$(governor 1)") == powersave ]]
}

@test "resume takes over the holders with the attempts" {
    start
    kill -KILL "$runner"
    finish
    exits 0 seatrial resume run --json
    holds '[.cases[].attempts[].outcome] == ["ok", "ok"]'
    restored
}

@test "clean restores the nodes of a dead run" {
    start
    kill -KILL "$runner"
    wait "$runner" || true
    all_are performance
    exits 0 seatrial clean -e kubernetes
    eventually restored
}

@test "a holder restores its node at its deadline, and later attempts do not count" {
    start "hold: 12s"
    eventually restored
    eventually admin wait pods -l seatrial/tune --for 'jsonpath={.status.phase}=Succeeded'
    finish
    wait "$runner" || [[ $? == 3 ]]
    holds '.verdict == "not-judged" and (.reason | contains("no longer held"))' run/result.json
}
