#!/usr/bin/env bats
# Seatrial's own image in the real engines and the real registry.
load helpers

NAME=localhost/image-test:1
TRACK=(track --particles 64 --threads 1)

setup_file() {
    in_box || return 0
    export ARCHIVE=$BATS_FILE_TMPDIR/image.tar
    seatrial image build -o "$ARCHIVE" --name $NAME
}

teardown() { [[ -z ${SERVER:-} ]] || kill "$SERVER"; }

scored() { holds '.report."wl-scores".track > 0'; }

# runs_in ENGINE: as the image's own user and as any other, with each of the image's programs.
runs_in() {
    local run=("$1" run --rm --network none)
    exits 0 "$1" load -i "$ARCHIVE"
    says $NAME
    exits 0 "${run[@]}" $NAME "${TRACK[@]}" --json -W
    scored
    for dir in /results /tmp /var/tmp; do
        exits 0 "${run[@]}" --user 4321 --env LD_LIBRARY_PATH=/elsewhere $NAME "${TRACK[@]}" --resultsdir $dir
    done
    exits 0 "${run[@]}" --entrypoint seatrial $NAME --version
    says "$(seatrial --version)"
    exits 0 "${run[@]}" $NAME matmul --size 64 --duration 10ms --blas libopenblas.so.0
    # The OpenCL loader is there, though no driver is.
    exits 0 "${run[@]}" $NAME devices
    never_says libOpenCL.so.1
    says "no opencl device"
}

@test "podman loads and runs the image" { runs_in podman; }

@test "docker loads and runs the image" { runs_in docker; }

@test "apptainer runs the image as either kind of archive, and without privileges" {
    exits 0 apptainer -q run --contain --cleanenv "oci-archive:$ARCHIVE" "${TRACK[@]}" --json
    scored
    exits 0 apptainer -q build --sandbox sandbox "docker-archive:$ARCHIVE"
    exits 0 as_nobody apptainer -q exec --contain sandbox seatrial-workload "${TRACK[@]}" --json
    scored
}

@test "a pushed image has the digest that the engines see, and they run it" {
    exits 0 seatrial image push "$REGISTRY/image-test/pushed:1"
    pinned=$output
    exits 0 seatrial image check "$REGISTRY/image-test/pushed:1" --platform "linux/$(dpkg --print-architecture)" --json
    holds ".digest == \"${pinned#*@}\" and .config.entrypoint == [\"/opt/seatrial/bin/seatrial-workload\"]"
    exits 0 docker pull "$REGISTRY/image-test/pushed:1"
    says "Digest: ${pinned#*@}"
    exits 0 podman run --rm --network none "$pinned" "${TRACK[@]}" --json
    scored
}

@test "check reads what docker and podman push, and tells an absent tag from an absent repository" {
    app=$REGISTRY/image-test/tags
    "$LAB" make-image "$app:1.9" small.tar "" sleep 7
    docker load -i small.tar
    exits 0 docker push "$app:1.9"
    digest=$(grep -o 'sha256:[0-9a-f]*' <<<"$output")
    exits 0 seatrial image check "$app:1.9" --platform "linux/$(dpkg --print-architecture)"
    says "$digest" "command sleep 7"

    podman load -i small.tar
    podman manifest create image-test-list "containers-storage:$app:1.9"
    podman manifest push --all --digestfile digest image-test-list "docker://$app:1.10"
    exits 0 seatrial image check "$app:1.10" --platform "linux/$(dpkg --print-architecture)"
    says "$(<digest)" "command sleep 7"

    podman save --format oci-archive -o saved.tar "$app:1.9"
    exits 0 seatrial image push saved.tar "$app:1.2"
    exits 1 seatrial image check "$app:2"
    says "has no tag 2" "newest first, are 1.10, 1.9, 1.2"
    exits 1 seatrial image check "$app-absent:2"
    says "has no repository image-test/tags-absent"
}

@test "a SIF file pushed with oras has a digest, but no entry point" {
    "$LAB" make-image localhost/image-test-sif:1 small.tar
    apptainer -q build small.sif docker-archive:small.tar
    apptainer -q push --no-https small.sif "oras://$REGISTRY/image-test/sif:1"
    exits 0 seatrial image check "oras://$REGISTRY/image-test/sif:1"
    exits 1 seatrial image check "oras://$REGISTRY/image-test/sif:1" --platform linux/amd64
    says "is not a container image"
}

@test "plain HTTP beyond loopback has to be asked for" {
    app=$HOSTNAME:5000/image-test/plain:1 # the box's own name
    exits 3 seatrial image push "$ROOT/tests/fuzz/seeds/image-archive/small.tar" "$app"
    says "cannot reach https://" --plain-http
    exits 0 seatrial image push "$ROOT/tests/fuzz/seeds/image-archive/small.tar" "$app" --plain-http
}

@test "the logins that podman, docker and apptainer save open a registry with htpasswd" {
    host=127.0.0.1:5443
    # shellcheck disable=SC2016 # bcrypt of hunter2
    echo 'me:$2b$04$c8Kj60mAlASpdHdbUdENauVNMmRWDWc2yjhe1PjE5NYXRkuwqwJKW' >htpasswd
    echo "{version: 0.1, storage: {filesystem: {rootdirectory: $PWD/store}}, http: {addr: '$host'},
           auth: {htpasswd: {realm: lab, path: htpasswd}}}" >registry.yml
    env -u REGISTRY_AUTH_FILE docker-registry serve registry.yml >registry.log 2>&1 3>&- &
    SERVER=$!
    eventually curl -so /dev/null "http://$host/v2/"
    export HOME=$PWD XDG_RUNTIME_DIR=$PWD REGISTRY_AUTH_FILE=$PWD/podman.json DOCKER_CONFIG=$PWD/docker \
        APPTAINER_CONFIGDIR=$PWD/apptainer
    exits 3 seatrial image check "$host/private:1"
    says "denied access to private without a login"

    podman login --tls-verify=false -u me -p hunter2 $host
    exits 0 seatrial image push "$ARCHIVE" "$host/private:1"
    rm podman.json
    docker login -u me -p hunter2 $host
    exits 0 seatrial image check "$host/private:1"
    rm -r docker
    apptainer registry login -u me -p hunter2 "docker://$host"
    exits 1 seatrial image check "$host/private:2"
    says "newest first, are 1"

    echo "{\"auths\": {\"$host\": {\"username\": \"me\", \"password\": \"wrong\"}}}" >podman.json
    exits 3 seatrial image push "$ARCHIVE" "$host/private:2"
    says "denied a push to private with the login from $PWD/podman.json"
}
