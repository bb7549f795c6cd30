#!/usr/bin/env bats
# Seatrial's own image under containerd.
load helpers

# runs IMAGE: to a score, at the restricted Pod Security level and as the image's own user.
runs() {
    admin create --validate=false -f - <<END
{apiVersion: v1, kind: Pod, metadata: {name: track}, spec: {restartPolicy: Never, serviceAccountName: tester,
 containers: [{name: track, image: "$1", args: [track, --particles, "64", --json, -W],
   securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]},
                     seccompProfile: {type: RuntimeDefault}}}]}}
END
    admin wait pod/track --for 'jsonpath={.status.phase}=Succeeded' --timeout 2m || admin describe pod/track
    exits 0 admin logs track
    holds '.report."wl-scores".track > 0'
}

@test "containerd imports the archive, and the image passes runAsNonRoot" {
    need_lab
    seatrial image build -o image.tar --name localhost/image-test:1
    "$LAB" load-image image.tar
    runs localhost/image-test:1
}

@test "containerd pulls the pushed image by its digest" {
    need_lab
    runs "$(seatrial image push --plain-http 10.77.0.1:5000/image-test:1)"
}

@test "check and run say that the nodes cannot pull the image for builtins, and their two commands mend it" {
    need_lab
    pushed=10.77.0.1:5000/image-test/mended:1
    cat >suite.yaml <<'END'
engine: {type: kubernetes, plain_http: true}
nodes: node1
repeat: 1
workloads:
  first: {builtin: track, args: [--particles, 64, --turns, 1]}
  second: {builtin: memory, args: [--size, 1Mi, --duration, 10ms]}
END
    # Another test may have left this build's own image on the nodes.
    mkdir bin && cp "$BUILD"/seatrial{,-shim,-workload} bin/
    echo "$NAMESPACE" >>bin/seatrial-workload
    PATH=$PWD/bin:$PATH
    exits 3 seatrial check suite.yaml
    says "the nodes cannot pull the image for builtins: localhost/seatrial:" "seatrial image push REGISTRY/" \
        "seatrial run suite.yaml --builtin-image REGISTRY/"
    exits 1 seatrial check suite.yaml --builtin-image $pushed
    says "the nodes cannot pull the image for builtins" "seatrial image push REGISTRY/"

    exits 3 seatrial run suite.yaml -o out
    says "cannot pull the image localhost/seatrial:" "seatrial image push REGISTRY/" "seatrial resume $PWD/out --builtin-image"
    # The node was asked once, and not for each case.
    [[ $(admin get events -o json | jq '[.items[] | select(.reason == "Scheduled")] | length') == 1 ]]

    seatrial image push --plain-http $pushed
    exits 0 seatrial check suite.yaml --builtin-image $pushed
    exits 0 seatrial resume out --builtin-image $pushed --json
    holds "[.cases[].image] | unique == [\"$pushed\"]"
    [[ $(jq -r 'select(.event == "resume") | .builtin_image' out/journal.jsonl) == "$pushed" ]]

    sed -i 's/\[--particles/[--device, opencl, --particles/' suite.yaml
    exits 3 seatrial check suite.yaml --builtin-image $pushed
    says "the suite needs an OpenCL runtime, which $pushed lacks" "seatrial image push --opencl REGISTRY/"
}
