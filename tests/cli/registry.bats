#!/usr/bin/env bats
# image check and image push, against a stand-in. tests/engines/image.bats has the real registry.
# Left out of `make test`, to keep that short.
# shellcheck disable=SC2030,SC2031 # each test sets variables for itself
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export HOME=$PWD XDG_RUNTIME_DIR=$PWD/run
    unset REGISTRY_AUTH_FILE DOCKER_CONFIG XDG_CONFIG_HOME {APPTAINER,SINGULARITY}_CONFIGDIR SSL_CERT_{FILE,DIR} CURL_CA_BUNDLE
    export no_proxy='*'
}

stop() {
    [[ ${SERVER:-} ]] || return 0
    kill "$SERVER"
    wait "$SERVER" || SERVER=
}

teardown() { stop; }

# serve HABIT...: sets HOST and APP.
serve() {
    stop
    rm -f port requests
    "$ROOT/tests/stand-ins/registry/registry.py" "$@" >server.log 2>&1 3>&- &
    SERVER=$!
    eventually test -s port
    HOST=127.0.0.1:$(<port)
    APP=$HOST/team/app
}

asked() { jq -s . requests >requests.json && holds "$1" requests.json; }

# save FILE JSON: an auth file, in which HOST stands for the registry and LOGIN for the right login.
save() {
    local text=${2//HOST/$HOST}
    mkdir -p "$(dirname "$1")"
    echo "${text//LOGIN/$(printf me:hunter2 | base64)}" >"$1"
}

# helper NAME SCRIPT: a credential helper.
helper() {
    mkdir -p bin
    printf '#!/bin/sh\n%s\n' "$2" >"bin/docker-credential-$1"
    chmod +x "bin/docker-credential-$1"
    PATH=$PWD/bin:$PATH
}

@test "a present image gives its digest, also where the registry does not state one" {
    serve
    exits 0 seatrial image check "docker://$APP:1.0"
    says "$APP:1.0 is present" "$(<digest)"
    asked 'map(select(.path | contains("manifests")).method) == ["HEAD"]'
    serve no-digest
    exits 0 seatrial image check "$APP:1.0" --json
    holds ". == {image: \"$APP:1.0\", status: \"present\", digest: \"$(<digest)\", reason: null}"
}

@test "an absent tag lists the newest tags of all pages, in version order" {
    echo latest 1.{1..12} 1.12-rc1 >tags
    serve page=4
    exits 1 seatrial image check "$APP:2" --json
    says "$APP has no tag 2" "the newest of its 15 tags are 1.12, 1.12-rc1, 1.11, 1.10, 1.9,"
    holds '.status == "absent" and .digest == null and .tag_count == 15 and (.newest_tags | length) == 10'
}

@test "paging goes on after a full page that has no link, and ends when pages repeat" {
    echo 1.{1..1999} >tags
    serve
    exits 1 seatrial image check "$APP:2"
    says "of its 2000 tags are 1.1999, 1.1998"
    serve page=2 circle
    exits 1 seatrial image check "$APP:2"
    says "its tags, newest first, are 1.1, 1.0"
}

@test "an absent repository, an absent digest and a stopped registry are told apart" {
    serve
    exits 1 seatrial image check "$HOST/team/other:1.0" --json
    says "has no repository team/other"
    holds '.status == "no-repository"'
    exits 1 seatrial image check "$APP:1.0@sha256:$(printf %064d 0)"
    says "has no digest sha256:000"
    stop
    exits 3 seatrial image check "$APP:1.0" --json
    says "cannot reach http://$HOST"
    holds '.status == "unreachable"'
}

@test "--platform picks that platform's config, and an image without it is absent" {
    echo single >tags
    serve
    exits 0 seatrial image check "$APP:1.0" --platform linux/amd64
    says "entry point /app 'two words' command -v user 7 directory /w"
    exits 0 seatrial image check "$APP:1.0" --platform linux/arm64/v8 --json
    holds '.config == {entrypoint: [], cmd: ["/arm"], user: "", working_dir: ""}'
    exits 1 seatrial image check "$APP:1.0" --platform linux/s390x
    says "is not built for linux/s390x" "it is built for linux/amd64, linux/arm64"
    exits 1 seatrial image check "$APP:single" --platform linux/arm64
    says "it is built for linux/amd64"
}

@test "a damaged manifest, or a web page in its place, is no image" {
    serve damaged
    exits 3 seatrial image check "$APP:1.0" --platform linux/amd64
    says "has another digest"
    serve status=200
    exits 3 seatrial image check "$APP:1.0"
    says "check that this is the address of an image registry"
}

@test "a public image needs a token but no login, even beside a broken auth file" {
    serve token=anonymous
    save .docker/config.json '{"auths": '
    exits 0 seatrial image check "$APP:1.0"
    asked 'map(select(.path == "/token") | [.service, .scope]) == [["a, b", "repository:team/app:pull"]]'
}

@test "a login is found in each tool's file" {
    serve token
    exits 3 seatrial image check "$APP:1.0" --json
    says "denied access to team/app without a login" "who are you?" "podman login $HOST"
    holds '.status == "denied"'
    for file in run/containers/auth.json .config/containers/auth.json .docker/config.json \
        .apptainer/docker-config.json .singularity/docker-config.json; do
        save $file '{"auths": {"HOST": {"auth": "LOGIN"}}}'
        exits 0 seatrial image check "$APP:1.0"
        rm $file
    done
    save elsewhere/config.json '{"auths": {"https://HOST/v1/": {"username": "me", "password": "hunter2"}}}'
    DOCKER_CONFIG=elsewhere exits 0 seatrial image check "$APP:1.0"
    iconv -t UTF-16 elsewhere/config.json >windows.json
    REGISTRY_AUTH_FILE=windows.json exits 0 seatrial image check "$APP:1.0"
}

@test "the most specific login is used, and another registry's never" {
    serve token
    save .docker/config.json '{"auths": {"HOST": {"auth": "eDp5"}, "HOST/team": {"auth": "LOGIN"},
        "HOST/team/ap": {"auth": "eDp5"}}}'
    exits 0 seatrial image check "$APP:1.0"
    save .docker/config.json '{"auths": {"127.0.0.1": {"auth": "LOGIN"}, "HOST0": {"auth": "LOGIN"}}}'
    exits 3 seatrial image check "$APP:1.0"
    says "without a login"
}

@test "a refused or unreadable login is named, and its secret is not shown" {
    serve token
    save .docker/config.json '{"auths": {"HOST": {"username": "me", "password": "sesame"}}}'
    exits 3 seatrial image check "$APP:1.0"
    says "with the login from $PWD/.docker/config.json"
    never_says sesame
    save .docker/config.json '{"auths": {"HOST": {"password" "sesame"}}}'
    exits 3 seatrial image check "$APP:1.0"
    says "a saved login may have been missed: $PWD/.docker/config.json:1:"
    never_says sesame
}

@test "credential helpers and identity tokens log in" {
    serve token
    helper vault "[ \"\$1 \$(cat)\" = 'get $HOST' ] && echo '{\"Username\": \"me\", \"Secret\": \"hunter2\"}'"
    helper cloud "echo '{\"Username\": \"<token>\", \"Secret\": \"re&fresh\"}'"
    for text in '{"auths": {"HOST": {}}, "credsStore": "vault"}' \
        '{"credHelpers": {"HOST": "cloud"}, "credsStore": "absent"}' \
        '{"auths": {"HOST": {"auth": "eDo=", "identitytoken": "re&fresh"}}}'; do
        save .docker/config.json "$text"
        exits 0 seatrial image check "$APP:1.0"
    done
    save .docker/config.json '{"credsStore": "absent"}'
    exits 3 seatrial image check "$APP:1.0"
    says "docker-credential-absent is not on the PATH"
}

@test "a redirect is followed without the login, and its target cannot ask for one" {
    serve token redirect
    save .docker/config.json '{"auths": {"HOST": {"auth": "LOGIN"}}}'
    exits 0 seatrial image check "$APP:1.0" --platform linux/amd64
    asked 'map(select(.at == "storage").authorization) | unique == [null]'
    serve token redirect storage-asks
    save .docker/config.json '{"auths": {"HOST": {"auth": "LOGIN"}}}'
    exits 3 seatrial image check "$APP:1.0"
    asked 'map(select(.at == "storage") | [.method, .authorization]) == [["HEAD", null]]'
}

@test "a login goes unencrypted to another host only when that is asked for" {
    serve token realm-host=127.1 # the same server, under a name that is not known to be loopback
    save .docker/config.json '{"auths": {"HOST": {"auth": "LOGIN"}}}'
    exits 3 seatrial image check "$APP:1.0"
    says "points to http://127.1:" "not encrypted" --plain-http
    asked 'all(.path != "/token")'
    exits 0 seatrial image check "$APP:1.0" --plain-http
}

@test "a redirect in a circle or to a file is refused" {
    serve redirect=again
    exits 3 seatrial image check "$APP:1.0"
    says "redirected more than 10 times"
    serve "redirect=file://$PWD/digest"
    exits 3 seatrial image check "$APP:1.0"
    says "not HTTP or HTTPS"
}

@test "a rate limit or a passing fault is waited out, unless that would outlast the deadline" {
    serve status=429 times=1 retry-after=1
    start=${EPOCHREALTIME//[.,]/}
    exits 0 seatrial image check "$APP:1.0"
    ((${EPOCHREALTIME//[.,]/} - start >= 1000000))
    serve status=503 times=1
    exits 0 seatrial image check "$APP:1.0"
    serve status=429 "retry-after=$(LC_ALL=C date -ud '+2 hours' '+%a, %d %b %Y %T GMT')"
    exits 3 seatrial image check "$APP:1.0"
    says "is limiting our requests (HTTP 429)" "would be too late"
}

@test "a silent registry ends at the deadline, or on a signal" {
    serve silent
    exits 3 seatrial image check "$APP:1.0" --timeout 300ms
    says "did not answer in time"
    serve silent
    seatrial image check "$APP:1.0" --timeout 1h 2>said 3>&- &
    eventually grep -qs manifests requests
    kill -TERM $!
    wait $! || code=$?
    ((code == 143))
    grep -q interrupted said
}

@test "TLS is verified, against a private authority if one is saved" {
    command -v openssl || skip "no openssl"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout tls.key \
        -out tls.crt -addext subjectAltName=IP:127.0.0.1
    serve tls
    exits 3 seatrial image check "$APP:1.0"
    says "cannot reach https://$HOST" "certs.d/$HOST/ca.crt"
    SSL_CERT_FILE=tls.crt exits 0 seatrial image check "$APP:1.0"
    CURL_CA_BUNDLE=tls.crt exits 0 seatrial image check "$APP:1.0"
    install -D tls.crt "hashed/$(openssl x509 -hash -noout -in tls.crt).0"
    SSL_CERT_DIR=hashed exits 0 seatrial image check "$APP:1.0"
    install -D tls.crt ".config/containers/certs.d/$HOST/ca.crt"
    exits 0 seatrial image check "$APP:1.0"
}

@test "a push outlives its tokens, and sends no layer twice" {
    tar=$ROOT/tests/fuzz/seeds/image-archive/small.tar
    serve token expiring
    exits 3 seatrial image push "$tar" "$APP:new"
    says "denied a push to team/app"
    save .docker/config.json '{"auths": {"HOST": {"auth": "LOGIN"}}}'
    exits 0 seatrial image push "$tar" "$APP:new"
    [[ $output == "$APP@$(tar -xOf "$tar" index.json | jq -r '.manifests[0].digest')" ]]
    exits 0 seatrial image check "$output"
    rm requests
    exits 0 seatrial image push "$tar" "$APP:newer"
    asked 'map(select(.method == "PUT" or .method == "POST").path) | unique == ["/v2/team/app/manifests/newer"]'
}

@test "a bad archive is refused before anything is sent" {
    serve
    cp "$ROOT/tests/fuzz/seeds/image-archive/small.tar" good.tar
    gzip -k good.tar
    head -c 2100 good.tar >short.tar
    sed 's/"layers"/"Layers"/g' good.tar >damaged.tar
    echo '[]' >manifest.json
    tar -cf docker.tar manifest.json
    tar -xf good.tar index.json
    tar -cf bare.tar ./index.json
    touch empty.tar
    for case in "good.tar.gz:not an uncompressed tar" "short.tar:cut short" "damaged.tar:is damaged" \
        "docker.tar:docker's older format" "bare.tar:is missing" "empty.tar:not an uncompressed tar" \
        "absent.tar:No such file" ".:not a regular file"; do
        exits 2 seatrial image push "${case%%:*}" "$APP:1"
        says "${case%%:*}" "${case#*:}"
    done
    exits 2 seatrial image push good.tar "$APP@sha256:$(printf %064d 0)"
    says "push it to a tag"
    [[ ! -e requests ]]
}
