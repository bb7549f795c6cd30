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
