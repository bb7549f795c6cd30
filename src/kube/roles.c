/* The files of deploy/ are compiled in and read, so a hint cannot name one that lacks the rule. */
#include "kube/roles.h"

#include "base/data/json.h"
#include "base/data/yaml.h"
#include "base/embedded.h"
#include "base/text.h"

extern const Embedded deploy_roles[];

static bool lists(const json_t *rule, const char *key, const char *wanted)
{
    EACH_JSON(word, json_at(rule, key))
        if (text_is(json_string_value(word), wanted))
            return true;
    return false;
}

static bool role_grants(const char *name, const Right *right)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) node =
        yaml_parse(name, embedded_find(deploy_roles, name)->data, YAML_STRICT, problems);
    json_auto_t *role = yaml_node_to_json(node);
    EACH_JSON(rule, json_at(role, "rules"))
        if (lists(rule, "apiGroups", right->group) && lists(rule, "resources", right->resource) &&
            lists(rule, "verbs", right->verb))
            return true;
    return false;
}

char *right_remedy(const Right *right, const char *own_namespace)
{
    g_autofree char *kind = right->namespace ? g_strconcat("Role in the namespace ", right->namespace, NULL)
                                             : g_strdup("ClusterRole");
    g_autofree char *rule = g_strdup_printf("the rule {apiGroups: [\"%s\"], resources: [%s], verbs: [%s]}",
                                            right->group, right->resource, right->verb);
    if (text_is(right->namespace, own_namespace) && role_grants("role", right))
        return g_strdup_printf("ask for a %s with %s, as in deploy/role.yaml", kind, rule);
    if (role_grants("cluster-role", right))
        return g_strdup_printf("ask for a ClusterRole with %s, as in deploy/cluster-role.yaml", rule);
    return g_strdup_printf("ask for a %s with %s, which seatrial's own roles do not have", kind, rule);
}
