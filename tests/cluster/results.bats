#!/usr/bin/env bats
# How output and files come back.
load suites

LARGE='head -c 37500000 /dev/urandom | base64 -w 4000 | tee copy; mkdir -p a/empty; head -c 50000000 /dev/urandom >a/blob'

@test "50 MB of output and of files arrive whole" {
    suite <<END
large:
  image: IMAGE
  command: "$LARGE; sha256sum copy a/blob >sums; ln -s /etc/passwd link; echo >&2; echo score 7 >&2"
  metrics: {score: {match: '^score (\d+)'}}
END
    runs_with 0
    holds '.cases[0] | .metrics.score.value == 7 and .attempts[0].notes.left_behind == null'
    cd out/attempts/large/1/results
    sha256sum --check sums
    { cat copy; printf '\nscore 7\n'; } | cmp - ../output.log
    [[ -d a/empty && ! -L link && $(stat -c %s copy) -gt 50000000 ]]
}

@test "where pods/proxy is forbidden, plain runs work and anything else says why it cannot" {
    revoke pods/proxy
    suite <<'END'
plain:
  image: IMAGE
  command: "head -c 3000000 /dev/urandom >file; sha256sum file >sums; seq 300000 | paste -sd '  \n'; echo score 7"
  metrics: {score: {match: '^score (\d+)'}}
large:
  image: IMAGE
  command: |
    head -c 50000000 /dev/zero >blob
    echo '{"report": {"wl-scores": {"speed": 2}}}' >summary.json
group: {image: IMAGE, command: "true", copies: 2}
END
    runs_with 3
    holds '.cases[0].metrics.score.value == 7 and .cases[1].metrics.speed.value == 2'
    (cd out/attempts/plain/1/results && sha256sum --check sums)
    { seq 300000 | paste -sd '  \n'; echo score 7; } | cmp - out/attempts/plain/1/output.log
    holds '.cases[1].attempts[0].notes.left_behind | startswith("1 of its files (47.7 MiB) could not be brought back")'
    says 'warning: large: 1 of its files' 'resources: [pods/proxy], verbs: [get]' pod.keep_results
    ends group unstarted 'started together through pods/proxy, which is forbidden'
}

@test "results can be left on a claim" {
    share_directory
    admin create --validate=false -f - <<END
{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NAMESPACE}, spec: {capacity: {storage: 1Gi},
 accessModes: [ReadWriteMany], hostPath: {path: /srv/$NAMESPACE}, claimRef: {namespace: $NAMESPACE, name: store}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: store}, spec: {accessModes: [ReadWriteMany],
 resources: {requests: {storage: 1Gi}}, volumeName: $NAMESPACE}}
END
    admin wait pvc/store --for 'jsonpath={.status.phase}=Bound'
    admin delete --wait=false pv "$NAMESPACE" # it goes once its claim has
    admin label --overwrite namespace "$NAMESPACE" pod-security.kubernetes.io/enforce=restricted
    suite <<'END'
kept:
  image: IMAGE
  command: head -c 9000000 /dev/zero >large; echo text >small
  mounts: [{claim: store, target: /store}]
  pod: {keep_results: /store}
END
    runs_with 0
    never_says warning:\ kept
    kept=$SHARED/$(jq -r '.cases[0].attempts[0].notes.kept_on_volume' <<<"$output")
    [[ $(stat -c %s "$kept/large") == 9000000 && ! -e out/attempts/kept/1/results/large ]]
    cmp "$kept/small" out/attempts/kept/1/results/small
}

@test "the STAC-A2 example runs a mounted harness and keeps its archive" {
    share_directory
    give_gpus node1 2
    cp "$ROOT/tests/stand-ins/stac-a2/run_all.sh" "$SHARED"
    echo stale >"$SHARED/results-earlier.zip"
    sed "s|/opt/stac-a2|/srv/$NAMESPACE|; s|image: .*|image: $IMAGE|; s|gpu-node-1|node1|" "$ROOT/examples/stac-a2.yaml" >suite.yaml
    # The lab's GPUs are only a count, so they have no clocks to lock.
    grep '^tune: .*gpu_clock: max' suite.yaml
    sed -i '/^tune:/d' suite.yaml
    runs_with 0
    archives=(out/attempts/*/1/results/*.zip)
    [[ ${#archives[@]} == 1 ]]
    cmp "${archives[0]}" "$SHARED/${archives[0]##*/}"

    rm -r out
    touch "$SHARED/forget-the-archive"
    runs_with 1
    grep 'the harness left no new archive' out/attempts/*/1/output.log
}
