#include "engine/kubernetes/fit.h"

#include "base/quantity.h"
#include "base/text.h"
#include "engine/kubernetes/object.h"

#include <math.h>

enum { NAMES_SHOWN = 3, GROUPS_SHOWN = 5 };

bool node_is_ready(const json_t *node)
{
    return condition_is(node, "Ready", "True");
}

static bool tolerates(const json_t *spec, const json_t *taint)
{
    EACH_JSON(toleration, json_at(spec, "tolerations")) {
        const char *key = json_text_at(toleration, "key"), *effect = json_text_at(toleration, "effect");
        if ((!key || text_is(key, json_text_at(taint, "key"))) &&
            (!effect || text_is(effect, json_text_at(taint, "effect"))) &&
            (text_is(json_text_at(toleration, "operator"), "Exists") ||
             text_is(text_at(toleration, "value"), text_at(taint, "value"))))
            return true;
    }
    return false;
}

static double amount(const json_t *quantity)
{
    double value = 0;
    return json_is_string(quantity) && quantity_parse(json_string_value(quantity), &value, NULL) ? value : 0;
}

/* Init containers that end before the workload starts are left out. */
static double requested(const json_t *spec, const char *resource)
{
    double sum = 0;
    EACH_JSON(container, json_at(spec, "containers"))
        sum += amount(json_object_get(json_at(container, "resources.requests"), resource));
    EACH_JSON(container, json_at(spec, "initContainers"))
        if (json_at(container, "restartPolicy"))
            sum += amount(json_object_get(json_at(container, "resources.requests"), resource));
    return sum;
}

static Figure show_amount(const char *resource, double value)
{
    bool bytes = text_is(resource, "memory") || text_is(resource, "ephemeral-storage") ||
                 g_str_has_prefix(resource, "hugepages-");
    return bytes ? bytes_rounded(value) : number_exact(round(value * 1000) / 1000);
}

static char *lacking_resource(const json_t *spec, const json_t *node)
{
    const char *resource;
    json_t *quantity,
        *requests = json_at(json_array_get(json_at(spec, "containers"), 0), "resources.requests");
    json_object_foreach(requests, resource, quantity) {
        double has = amount(json_object_get(json_at(node, "status.allocatable"), resource));
        double wanted = requested(spec, resource);
        if (has < wanted)
            return g_strdup_printf("has %s %s of the %s asked for", show_amount(resource, has).text, resource,
                                   show_amount(resource, wanted).text);
    }
    return NULL;
}

static char *lacking_label(const json_t *spec, const json_t *node)
{
    const char *key;
    json_t *wanted, *selector = json_at(spec, "nodeSelector");
    json_object_foreach(selector, key, wanted) {
        const json_t *has = json_object_get(json_at(node, "metadata.labels"), key);
        if (!has)
            return g_strdup_printf("lacks the label %s=%s", key, json_string_value(wanted));
        if (!json_equal(has, wanted))
            return g_strdup_printf("has %s=%s, not %s", key, json_string_value(has),
                                   json_string_value(wanted));
    }
    return NULL;
}

char *fit_obstacle(const json_t *spec, const json_t *node)
{
    char *label = lacking_label(spec, node);
    if (label)
        return label;
    if (!node_is_ready(node))
        return g_strdup("is not ready");
    EACH_JSON(taint, json_at(node, "spec.taints")) {
        const char *key = text_at(taint, "key"), *value = text_at(taint, "value");
        if (text_is(json_text_at(taint, "effect"), "PreferNoSchedule") || tolerates(spec, taint))
            continue;
        if (text_is(key, "node.kubernetes.io/unschedulable"))
            return g_strdup("is cordoned");
        return g_strdup_printf("has the taint %s%s%s:%s", key, *value ? "=" : "", value,
                               text_at(taint, "effect"));
    }
    return lacking_resource(spec, node);
}

static void append_group(GString *text, const char *obstacle, const json_t *names)
{
    size_t count = json_array_size(names);
    for (size_t i = 0; i < MIN(count, NAMES_SHOWN); i++)
        g_string_append_printf(text, "%s%s",
                               i           ? ", "
                               : text->len ? "; "
                                           : "",
                               json_string_value(json_array_get(names, i)));
    if (count > NAMES_SHOWN)
        g_string_append_printf(text, " and %zu more", count - NAMES_SHOWN);
    g_string_append_printf(text, "%s %s", count > 1 ? ": each" : "", obstacle);
}

Fit fit_explain(const json_t *spec, const json_t *nodes)
{
    static const char merely_full[] = "would fit, but is busy or ruled out otherwise";
    json_auto_t *groups = json_object();
    EACH_JSON(node, nodes) {
        g_autofree char *obstacle = fit_obstacle(spec, node);
        const char *key = obstacle ?: merely_full;
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_array());
        json_array_append_new(json_object_get(groups, key), json_string(name_of(node)));
    }
    GString *text = g_string_new(json_object_size(groups) ? "" : "there is no such node");
    size_t shown = 0;
    const char *obstacle;
    json_t *names;
    json_object_foreach(groups, obstacle, names)
        if (shown++ < GROUPS_SHOWN)
            append_group(text, obstacle, names);
    if (shown > GROUPS_SHOWN)
        g_string_append(text, "; and so on");
    return (Fit){ g_string_free(text, FALSE), !json_object_get(groups, merely_full) };
}
