#include "engine/kubernetes/rights.h"

#include <string.h>

typedef struct {
    const char *group, *resource, *subresource;
    const char *verbs[5];
} Rule;

/* As deploy/role.yaml has them. */
static const Rule needed[] = {
    { "batch", "jobs", "", { "create", "list", "watch", "delete" } },
    { "", "pods", "", { "list", "watch" } },
    { "", "pods", "log", { "get" } },
    { "", "configmaps", "", { "create" } },
    { "coordination.k8s.io", "leases", "", { "create", "patch", "delete" } },
};
static const Rule events = { "", "events", "", { "list", "watch" } },
                  proxy = { "", "pods", "proxy", { "get" } };

/* If the server does not answer, the right is assumed to be granted. */
static bool may(Kube *kube, const Rule *rule, const char *verb)
{
    json_auto_t *reply = NULL;
    json_auto_t *review = json_pack("{s{s{ss ss ss ss ss}}}", "spec", "resourceAttributes", "namespace",
                                    kube_namespace(kube), "group", rule->group, "resource", rule->resource,
                                    "subresource", rule->subresource, "verb", verb);
    KubeRequest request = { "POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review };
    return kube_is_away(kube) || kube_request(kube, &request, &reply, NULL) != KUBE_OK ||
           json_is_true(json_at(reply, "status.allowed"));
}

/* Appends "list, watch pods" to MISSING, which may be NULL, unless all of RULE is granted. */
static bool granted(Kube *kube, const Rule *rule, GString *missing)
{
    g_autoptr(GString) verbs = g_string_new(NULL);
    for (const char *const *verb = rule->verbs; *verb; verb++)
        if (!may(kube, rule, *verb))
            g_string_append_printf(verbs, "%s%s", verbs->len ? ", " : "", *verb);
    if (verbs->len && missing)
        g_string_append_printf(missing, "%s%s %s%s%s", missing->len ? "; " : "", verbs->str, rule->resource,
                               *rule->subresource ? "/" : "", rule->subresource);
    return !verbs->len;
}

bool rights_check(Kube *kube, Rights *rights, Error **err)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        granted(kube, &needed[i], missing);
    *rights = (Rights){ granted(kube, &events, NULL), granted(kube, &proxy, NULL) };
    if (!missing->len)
        return true;
    error_set(err, "in the namespace %s of '%s', RBAC forbids you to: %s", kube_namespace(kube),
              kube_context(kube), missing->str);
    return error_hint(
        err,
        "choose another with engine.namespace, or have an administrator bind the Role in deploy/role.yaml");
}
