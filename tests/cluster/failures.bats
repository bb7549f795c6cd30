#!/usr/bin/env bats
# Each failure ends promptly, with its cause, its fix and its log.
load suites

@test "a workload's own failures are told apart" {
    suite <<'END'
exit: {image: IMAGE, command: "echo last words; exit 3"}
absent: {image: IMAGE, command: [no-such-program]}
slow: {image: IMAGE, command: "echo last words; sleep 100", timeout: 1s}
greedy: {image: IMAGE, command: "echo last words; tail /dev/zero", resources: {memory: 64Mi}}
END
    runs_with 1
    ends exit failed 'exit code 3'
    ends absent unstarted "cannot run 'no-such-program'"
    ends slow timeout 'timed out after 1'
    ends greedy oom 'out of memory' 'raise resources.memory'
    logged 3 'last words'
}

@test "a pod that cannot be scheduled says which node lacks what" {
    need_lab
    suite <<'END'
gpus: {image: IMAGE, command: "true", resources: {gpus: 9}}
label: {image: IMAGE, command: "true", pod: {node_selector: {pool: none}}, nodes: {names: [node2]}}
claim: {image: IMAGE, command: "true", mounts: [{claim: absent, target: /c}], nodes: {names: [node1]}}
END
    runs_with 3
    ends gpus unstarted 'node1, node2: each has 0 nvidia.com/gpu of the 9 asked for' engine.queue_timeout
    ends label unstarted 'node2 lacks the label pool=none'
    ends claim unstarted 'persistentvolumeclaim "absent" not found'
}

@test "an image or a mount that is not there ends the wait" {
    share_directory
    suite <<END
image: {image: "10.77.0.1:5000/absent:1", command: "true", nodes: {names: [node1]}}
mount: {image: IMAGE, command: "true", mounts: [{source: /srv/$NAMESPACE/absent, target: /in}], nodes: {names: [node2]}}
relative: {image: IMAGE, command: "true", mounts: [{source: ./here, target: /in}]}
END
    runs_with 3
    ends image unstarted 'cannot pull the image 10.77.0.1:5000/absent:1' 'not found' pod.pull_secrets
    ends mount unstarted 'cannot mount a volume on node2' '/absent is not a directory'
    ends relative unstarted 'no node can see it'
}

@test "a refusal by quota, admission or validation is reported though no pod ever exists" {
    admin create quota small --hard limits.cpu=1
    eventually admin wait quota/small --for 'jsonpath={.status.used.limits\.cpu}=0'
    suite <<'END'
quota: {image: IMAGE, command: "true", resources: {cpus: 1500m}}
level: {image: IMAGE, command: "true", resources: {cpus: 100m}, pod: {host_network: true}}
typo: {image: IMAGE, command: "true", pod: {patch: {spec: {hostIpc: true}}}}
fits: {image: IMAGE, command: "true", resources: {cpus: 600m}, repeat: {runs: 2, warmup: 0}}
END
    runs_with 3
    ends quota unstarted 'exceeded quota: small, requested: limits.cpu=1500m' 'more quota'
    ends level unstarted 'violates PodSecurity "restricted:latest"' 'enforce=privileged'
    ends typo unstarted 'unknown field "spec.template.spec.hostIpc"'
    ends fits ok # its second pod has to wait for its first to give the quota back
}

@test "a pod that is evicted or deleted by someone else is lost, and its log is kept" {
    need_lab
    suite <<'END'
evicted: {image: IMAGE, command: "echo last words; sleep 100", nodes: {names: [node1]}}
deleted: {image: IMAGE, command: "echo last words; sleep 100", nodes: {names: [node2]}}
END
    in_background
    eventually logged 2 'last words'
    pod=$(pod_of 'evicted on node1')
    admin create --raw "/api/v1/namespaces/$NAMESPACE/pods/$pod/eviction" -f - \
        <<<"{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$pod\"}}"
    admin delete pod "$(pod_of 'deleted on node2')" --force --grace-period 0
    finishes_with 1
    ends evicted lost 'the pod was evicted' 'being drained'
    ends deleted lost 'someone else deleted the pod'
    logged 2 'last words'
}

@test "the kubelet's eviction of a pod that fills its disk is named" {
    suite <<'END'
hoarder:
  image: IMAGE
  command: echo last words; until [ -e go ]; do sleep 0.1; done; head -c 3000000 /dev/zero >big; sleep 140
  pod: {limits: {ephemeral-storage: 2Mi}}
END
    in_background
    # The kubelet removes the log with the pod, and may do so before anyone has read it.
    eventually logged 1 'last words'
    admin exec "$(pod_of hoarder)" -- touch /results/go
    finishes_with 1
    ends hoarder lost 'evicted' 'ephemeral local storage'
    logged 1 'last words'
}

@test "missing rights are named before anything is created" {
    suite <<<'each: {image: IMAGE, command: "true", nodes: all}'
    revoke pods/log
    revoke configmaps
    runs_with 3
    says 'RBAC forbids you to: get pods/log; create configmaps' deploy/role.yaml
    nothing_is_left

    rm -r out
    revoke nodes
    runs_with 3
    says 'each: cannot choose nodes' 'ClusterRole with the rule {apiGroups: [""], resources: [nodes], verbs: [list]}'
}

@test "a plain run needs none of the optional rights" {
    for resource in nodes events secrets pods/proxy daemonsets; do revoke "$resource"; done
    suite <<'END'
plain: {image: IMAGE, command: "true"}
secret: {image: IMAGE, command: "true", secrets: [LICENCE]}
END
    LICENCE=open-sesame runs_with 3
    ends plain ok
    ends secret unstarted "cannot create the run's Secret" 'resources: [secrets], verbs: [create]'
}
