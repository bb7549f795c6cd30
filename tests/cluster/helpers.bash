# Loaded by the tests that use a real cluster, which tests/cluster/run provides. Each test gets a namespace
# of its own, held to the restricted Pod Security level. Its KUBECONFIG is that of a user who has the roles
# in deploy/ and nothing else; `admin` is kubectl with every right.
# shellcheck source=../cli/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"

# shellcheck disable=SC2034 # used by the tests
LAB=$ROOT/tests/lab/lab IMAGE=${SEATRIAL_TEST_IMAGE:-busybox:1.36}
export KUBECONFIG=/dev/null # never the user's own

admin() { kubectl --kubeconfig "$SEATRIAL_TEST_KUBECONFIG" --namespace "${NAMESPACE:-default}" "$@"; }

# For a test that stops or changes nodes, or looks into their disks.
in_lab() { [[ ${SEATRIAL_LAB_BOX:-} == cluster ]]; }
need_lab() { in_lab || skip "only in the lab's cluster"; }

# A file with a setup or teardown of its own calls these.
cluster_setup() {
    [[ ${SEATRIAL_TEST_KUBECONFIG:-} ]] || skip "not under tests/cluster/run"
    cd "$BATS_TEST_TMPDIR" || return
    NAMESPACE=seatrial-test-$$-$RANDOM
    admin create --validate=false -f - >/dev/null <<END
{apiVersion: v1, kind: Namespace,
 metadata: {name: $NAMESPACE, labels: {pod-security.kubernetes.io/enforce: restricted}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: tester}}
---
$(<"$ROOT/deploy/role.yaml")
---
$(sed "s/^  name: seatrial$/  name: $NAMESPACE/" "$ROOT/deploy/cluster-role.yaml")
---
$(binding Role seatrial)
---
$(binding ClusterRole "$NAMESPACE")
END
    KUBECONFIG=$BATS_TEST_TMPDIR/kubeconfig
    admin config view --minify --flatten -o json |
        jq --arg token "$(admin create token tester)" --arg namespace "$NAMESPACE" \
            '.users[0].user = {$token} | .contexts[0].context.namespace = $namespace' >"$KUBECONFIG"
}

cluster_teardown() {
    [[ -z ${NAMESPACE:-} ]] || admin delete --wait=false {namespace,clusterrole,clusterrolebinding}/"$NAMESPACE" &>/dev/null
}

setup() { cluster_setup; }
teardown() { cluster_teardown; }

binding() {
    echo "{apiVersion: rbac.authorization.k8s.io/v1, kind: $1Binding, metadata: {name: $2},"
    echo " roleRef: {apiGroup: rbac.authorization.k8s.io, kind: $1, name: $2},"
    echo " subjects: [{kind: ServiceAccount, name: tester, namespace: $NAMESPACE}]}"
}

# revoke RESOURCE: takes every right to it from the user, as in `revoke nodes` or `revoke pods/proxy`.
revoke() {
    admin get role/seatrial "clusterrole/$NAMESPACE" -o json |
        jq --arg it "$1" '.items[].rules |= map(.resources -= [$it] | select(.resources != []))' |
        admin replace --validate=false -f - >/dev/null
}

allow_privileged_pods() {
    admin label --overwrite namespace "$NAMESPACE" pod-security.kubernetes.io/enforce=privileged >/dev/null
}
