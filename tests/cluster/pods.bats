#!/usr/bin/env bats
# What a workload finds in its pod, and where the pod goes.
# shellcheck disable=SC2016 # the dollars are for the pod
load suites

teardown() {
    [[ -z ${MARKED:-} ]] || admin patch node node2 -p '{"spec": {"taints": null}, "metadata": {"labels": {"pool": null}}}'
    run_teardown
}

@test "a plain run passes the restricted level, gets users' text unchanged, and leaves nothing" {
    suite <<'END'
plain:
  image: IMAGE
  command: [./bin/show, "$(HOME) $$ $$$(X)", 'a "b" \n']
  env: {X: "$(SEATRIAL_RESULTS) $$"}
  resources: {cpus: 500m, memory: 64Mi}
  files:
    bin/show: |
      #!/bin/sh
      printf '%s\n' "$@" "$X" '$(X) $$' "$(id -u) $PWD" "token=${SEATRIAL_POD_TOKEN:-}"
      touch "$HOME/writable" && printf 'one\r\ntwo\0\377 no end'
      echo '{"report": {"wl-scores": {"speed": 12.5}}}' >summary.json
      sleep 0.2
END
    runs_with 0
    holds '.cases[0] | .metrics.speed.value == 12.5 and (.nodes | length) == 1 and (.image_id | test("sha256:"))'
    {
        printf '%s\n' '$(HOME) $$ $$$(X)' 'a "b" \n' '$(SEATRIAL_RESULTS) $$' '$(X) $$' '65532 /results' token=
        printf 'one\r\ntwo\0\377 no end'
    } | cmp - out/attempts/plain/1/output.log
    [[ -x out/attempts/plain/1/results/bin/show ]]
    eventually nothing_is_left
}

@test "where OpenShift's API is, the user is left to the cluster, and any will do" {
    need_lab
    admin create --validate=false -f - <<END
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {name: standins.security.openshift.io, ownerReferences: [{apiVersion: v1, kind: Namespace, name: $NAMESPACE,
   uid: $(admin get namespace "$NAMESPACE" -o 'jsonpath={.metadata.uid}')}]},
 spec: {group: security.openshift.io, scope: Cluster, names: {plural: standins, kind: StandIn},
   versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
END
    eventually admin get --raw /apis/security.openshift.io
    suite <<'END'
unset: {image: IMAGE, command: "true", nodes: {names: [node1]}}
# OpenShift would add this profile before Pod Security looks.
high: {image: IMAGE, command: "id -u >$HOME/id && cp $HOME/id .", nodes: {names: [node2]},
  pod: {user: 1000770000, patch: {spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}}}}}
END
    runs_with 3
    admin delete crd standins.security.openshift.io
    ends unset unstarted 'image will run as root' # since nothing here chooses one, as OpenShift would
    [[ $(<out/attempts/high@1/1/results/id) == 1000770000 ]]
}

@test "the server accepts every kind of --dry-run manifest under strict validation" {
    suite "namespace: $NAMESPACE, shim_image: example.org/seatrial:1, pod: {tolerations: [gpu], pull_secrets: [login]}" <<'END'
everything:
  image: IMAGE
  command: [run]
  secrets: [LICENCE]
  files: {a/b.conf: text}
  copies: 2
  resources: {cpus: 1.5, memory: 1500M, gpus: 2}
  mounts:
    - {source: /data, target: /host, readonly: true}
    - {claim: results, target: /claim}
    - {nfs: "[fd00::1]:/export", target: /nfs}
    - {memory: 1Gi, target: /dev/shm}
  pod:
    node_selector: {pool: a}
    tolerations: [{key: k, value: v, effect: NoSchedule}]
    runtime_class: nvidia
    service_account: tester
    requests: {cpu: 1}
    limits: {rdma/ib: 1}
    gpu_resource: nvidia.com/mig-1g.5gb
    host_network: true
    privileged: true
    labels: {team: a}
    annotations: {note: b}
    keep_results: /claim
    sidecars:
      a: {image: IMAGE, command: [serve], args: [-v], env: {A: b}, ready: [test, -e, /x]}
      b: {image: IMAGE, ready_port: 80}
    patch: {spec: {hostIPC: true, containers: [{name: workload, securityContext: {runAsGroup: 5}}]}}
claims:
  builtin: memory
  nodes: all
  pod: {claims: [one-gpu, {name: shared}], user: 0}
END
    LICENCE=open-sesame exits 0 seatrial run suite.yaml --dry-run
    never_says open-sesame
    never_says "$(printf open-sesame | base64)"
    never_says 'not be judged'
    exits 0 kubectl create --dry-run=server --validate=strict -o json -f - <<<"$output"
    output=$(jq -s 'map(.spec.template.spec)' <<<"$output")
    holds '.[0].containers[0].resources.limits == {cpu: "1500m", memory: "1500M", "nvidia.com/mig-1g.5gb": "2", "rdma/ib": "1"}'
    holds '.[0] | .hostIPC and .containers[0].securityContext == {privileged: true, runAsGroup: 5} and (.tolerations | length) == 2'
    holds '.[-1].resourceClaims | map(.resourceClaimTemplateName // .resourceClaimName) == ["one-gpu", "shared"]'
}

@test "nodes: runs once on each, and a busy node delays no other" {
    need_lab
    MARKED=1
    give_gpus node2 2
    admin patch node node2 -p '{"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}, "metadata": {"labels": {"pool": "gpu"}}}'
    admin create --validate=false -f - <<END
{apiVersion: v1, kind: Pod, metadata: {name: squatter}, spec: {nodeName: node2, serviceAccountName: tester, terminationGracePeriodSeconds: 0,
 containers: [{name: c, image: "$IMAGE", command: [sleep, "600"], resources: {limits: {nvidia.com/gpu: 1}},
   securityContext: {runAsUser: 1, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]},
                     seccompProfile: {type: RuntimeDefault}}}]}}
END
    suite 'queue_timeout: 2m, pod: {tolerations: [gpu]}' <<'END'
gpus: {image: IMAGE, command: echo ran, nodes: pool=gpu, resources: {gpus: all}}
each: {image: IMAGE, command: echo ran, nodes: all}
END
    in_background
    eventually grep -qs 'each on node1' progress
    pod=$(pod_of 'gpus on node2')
    exits 0 admin get pod "$pod" -o json
    holds '.status.phase == "Pending" and .spec.containers[0].resources.limits."nvidia.com/gpu" == "2"'
    admin delete pod squatter
    finishes_with 0
    holds '[.cases[] | [.workload, .attempts[].node]] == [["gpus", "node2"], ["each", "node1"], ["each", "node2"]]'
    holds '.cases[0] | .metrics.wall_time.value < .attempts[0].notes.seconds_to_start'
}

@test "a sidecar is ready before the workload starts, and one that dies fails the attempt" {
    suite <<'END'
served:
  image: IMAGE
  command: [wget, -qO-, "http://127.0.0.1:8080/page"]
  metrics: {answer: {match: 'answer (\d+)'}}
  pod:
    sidecars:
      web:
        image: IMAGE
        command: [sh, -c, "trap exit TERM; sleep 1; echo answer 42 >/results/page; httpd -f -p 8080 -h /results & wait"]
        ready_port: 8080
abandoned:
  image: IMAGE
  command: touch started; sleep 100
  pod:
    sidecars:
      quitter: {image: IMAGE, command: [sh, -c, "until [ -e /results/started ]; do sleep 0.1; done; echo no device; exit 7"]}
END
    runs_with 1
    holds '.cases[0].metrics.answer.value == 42'
    ends abandoned failed "the sidecar 'quitter' ended with exit code 7"
    grep 'no device' out/attempts/abandoned/1/output.log
    eventually nothing_is_left
}

@test "copies start together on one node, after their neighbour is ready" {
    suite <<'END'
pair: {image: IMAGE, command: sleep 0.5, copies: 2, beside: [noise]}
noise: {image: IMAGE, command: "sleep 0.5; echo listening; sleep 100", support: true, ready: listening}
END
    runs_with 0
    holds '.cases[0].attempts | map(.outcome) == ["ok", "ok", "stopped"] and (map(.node) | unique | length) == 1'
    holds '.cases[0].attempts | .[0].started < .[1].ended and .[1].started < .[0].ended and .[2].started + 0.5 < .[0].started'
}

@test "a privileged pod on the node's network gets its mounts, and its secret shows nowhere" {
    share_directory
    echo input >"$SHARED/file"
    suite <<END
host:
  image: IMAGE
  command: |
    set -e
    id -u; hostname; cat /in/file; df -k /dev/shm; mount -t tmpfs none /tmp
    touch /in/new || echo read-only
    echo "key \$LICENCE has \${#LICENCE} letters"; head -c 5000000 /dev/zero >large
    until [ -e /in/seen ]; do sleep 0.1; done
  secrets: [LICENCE]
  nodes: {names: [node2]}
  mounts: [{source: /srv/$NAMESPACE, target: /in, readonly: true}, {memory: 100Mi, target: /dev/shm}]
  pod: {host_network: true, privileged: true}
END
    LICENCE='open-$(sesame)' in_background
    eventually logged 1 letters
    exits 0 admin get jobs,pods,configmaps,leases -o yaml
    never_says sesame
    touch "$SHARED/seen"
    finishes_with 0
    run ! grep -r sesame out progress
    exits 0 cat out/attempts/host@0/1/output.log
    says '0 node2 input' 'tmpfs 102400' read-only 'has 14 letters'
    [[ $(stat -c %s out/attempts/host@0/1/results/large) == 5000000 ]]
    eventually nothing_is_left
}

@test "an image without a shell runs from its own entry point, and can bring the shim" {
    need_lab
    pushed=$(seatrial image push --plain-http 10.77.0.1:5000/pods-test:1)
    suite "plain_http: true, builtin_image: '$pushed', shim_image: '$pushed'" <<END
builtin: {builtin: track, args: [--particles, 64]}
entry: {image: 10.77.0.1:5000/pods-test:1, args: [track, --particles, 64]}
unknown: {image: 10.77.0.1:5000/pods-test:2}
END
    runs_with 3
    holds '.cases[:2] | all(.metrics.track.value > 0)'
    ends unknown unstarted 'does not give the entry point' 'give the workload a command'
}

# daemon_set NAME IMAGE
daemon_set() {
    cat <<END
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: $1}, spec: {selector: {matchLabels: {app: $1}},
 template: {metadata: {labels: {app: $1}}, spec: {terminationGracePeriodSeconds: 0,
   volumes: [{name: v, hostPath: {path: /srv/$NAMESPACE}}],
   containers: [{name: c, image: "$2", command: [sh, -c, 'sleep 1; touch /v/\$HOSTNAME; sleep 600'],
     volumeMounts: [{name: v, mountPath: /v}], readinessProbe: {exec: {command: [sh, -c, 'ls /v/\$HOSTNAME']}, periodSeconds: 1}}]}}}}
END
}

@test "setup is rolled out before the workload, and what it added goes afterwards" {
    share_directory
    daemon_set installer "$IMAGE" >plugin.yaml
    echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {a: ours}}' >existing.yaml
    echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: lasting}}' >lasting.yaml
    admin create configmap theirs --from-literal a=theirs
    suite 'setup: [plugin.yaml, existing.yaml, {file: lasting.yaml, keep: true}]' <<END
count: {image: IMAGE, command: "echo installed \$(ls /v | wc -l)", metrics: {n: {match: 'installed (\d+)'}},
        mounts: [{source: /srv/$NAMESPACE, target: /v}], resources: {gpus: all}}
END
    runs_with 3
    says 'setup: plugin.yaml: DaemonSet installer' 'resources: [daemonsets], verbs: [get]'

    admin create role installer --verb get,create,patch,delete --resource daemonsets,configmaps
    admin create rolebinding installer --role installer --serviceaccount "$NAMESPACE:tester"
    rm -r out
    in_background
    eventually grep -q 'applying ConfigMap lasting' progress
    give_gpus node1 1 # as a plugin's would, they come after its roll-out
    finishes_with 0
    holds '.cases[0].metrics.n.value == 2'
    eventually nothing_is_left
    [[ $(admin get configmap theirs lasting -o jsonpath='{.items[*].data.a}') == theirs ]]

    rm -r out
    daemon_set broken 10.77.0.1:5000/absent:1 >plugin.yaml
    runs_with 3
    says 'the DaemonSet broken cannot roll out: cannot pull the image 10.77.0.1:5000/absent:1'
    eventually nothing_is_left
}

@test "cases that are compared keep to one node, and prepare runs in their pods" {
    suite <<'END'
w: {image: IMAGE, prepare: 'sleep 1; echo {{n}} >made', command: cat made, matrix: {n: [100, 90]}, metrics: {v: {match: '([0-9]+)'}}}
END
    runs_with 1 --against n=100 --fail-on-regression 3% --runs 2
    holds '.comparisons[0].ratio.value == 0.9 and ([.cases[].nodes[]] | unique | length) == 1'
}
