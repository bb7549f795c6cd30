#!/usr/bin/env bats
# The tarball with a real registry and a real cluster:  tests/cluster/run tests/portable/cluster.bats
# shellcheck disable=SC2030,SC2031 # each test sets variables for itself
load ../cluster/helpers
load helpers

setup_file() {
    in_lab || return 0
    unpack
    cp "$LAB_TOOLS/k8s/bin/kubectl" "${UNPACKED%/*}/"
}

setup() { need_lab && cluster_setup; }

teardown() {
    [[ -z ${REGISTRY:-} ]] || kill "$REGISTRY"
    cluster_teardown
}

@test "from glibc 2.28 and from Debian 13, it pushes its image and runs builtins on the cluster" {
    cat >suite.yaml <<'END'
engine: {type: kubernetes, plain_http: true}
nodes: node1
repeat: 1
workloads:
  matmul: {builtin: matmul, args: [--size, 96, --duration, 10ms]}
END
    for system in "$OLD" "$DEBIAN_13"; do
        exits 0 inside "$system" seatrial image push --plain-http "10.77.0.1:5000/portable:${system##*/}"
        exits 0 inside "$system" KUBECONFIG=/tmp/kubeconfig seatrial run suite.yaml --builtin-image "$output" --json
        holds '.cases[0] | .nodes == ["node1"] and .metrics.fp64.value > 0'
    done
}

# A real registry with TLS, whose authority is ./ca.crt.
serve_tls() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout tls.key -out ca.crt \
        -addext subjectAltName=DNS:localhost
    cat >registry.yml <<END
version: 0.1
storage: {filesystem: {rootdirectory: "$PWD/storage"}}
http: {addr: "127.0.0.1:5443", tls: {certificate: ca.crt, key: tls.key}}
END
    docker-registry serve registry.yml >registry.log 2>&1 3>&- &
    REGISTRY=$!
    eventually curl -fs --cacert ca.crt https://localhost:5443/v2/
    cp "$ROOT/tests/fuzz/seeds/image-archive/small.tar" .
    exits 0 inside "$OLD" SSL_CERT_FILE=ca.crt seatrial image push small.tar localhost:5443/app:1
}

# asks STATUS ROOT [NAME=VALUE...]
asks() { exits "$1" inside "${@:2}" seatrial image check localhost:5443/app:1; }

@test "a registry's certificate is held to the authorities of each system, or to those that a variable names" {
    serve_tls
    mkdir hashed && cp ca.crt hashed/ && openssl rehash hashed
    for system in "$OLD" "$DEBIAN_13"; do
        asks 3 "$system"
        says "cannot reach https://localhost:5443" certs.d/localhost:5443/ca.crt
        for variable in SSL_CERT_FILE=ca.crt CURL_CA_BUNDLE=ca.crt SSL_CERT_DIR=/none:hashed; do
            asks 0 "$system" $variable
        done
    done
    asks 3 "$OLD" SSL_CERT_FILE=missing.crt
    says missing.crt SSL_CERT_FILE
    for file in ssl/certs/ca-certificates.crt pki/tls/certs/ca-bundle.crt pki/ca-trust/extracted/pem/tls-ca-bundle.pem \
        ssl/ca-bundle.pem; do
        install -Dm644 ca.crt "$OLD/etc/$file"
        asks 0 "$OLD"
        rm "$OLD/etc/$file"
    done
}
