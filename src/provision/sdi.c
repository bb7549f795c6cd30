#include "provision/sdi.h"

#include "base/data/decode.h"
#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

#define BASE64 G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/"
#define SPACE " \t\r\n"
#define LABEL_NAME "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
#define DNS_LABEL "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
#define GPU_RESOURCE "nvidia.com/gpu"
#define GET_HINT "save what 'vctl parameters get resourceplan.service.catalog' prints, and nothing else"

/* GLib's decoder skips what it does not know, and so would read an error message as a catalog. */
static char *decode_base64(const char *name, const char *text, Error **err)
{
    const char *end = text + strspn(text, BASE64 SPACE);
    end += strspn(end, "=" SPACE);
    if (*end) {
        int line = 1;
        for (const char *at = text; at < end; at++)
            line += *at == '\n';
        error_set(err, "%s:%d: this is neither a JSON object nor base64", name, line);
        return NULL;
    }
    gsize size;
    g_autofree char *padded = g_strdup_printf("%.*s===", (int)strcspn(text, "="), text);
    g_autofree char *bytes = (char *)g_base64_decode(padded, &size);
    char *decoded = text_decode(name, bytes, size, NULL);
    if (decoded && decoded[strspn(decoded, SPACE)] == '{')
        return decoded;
    g_free(decoded);
    error_set(err, "%s: this is neither a JSON object nor the base64 of one", name);
    return NULL;
}

json_t *sdi_catalog_parse(const char *name, const char *text, Error **err)
{
    char first = text[strspn(text, SPACE)];
    if (!first) {
        error_set(err, "%s is empty", name);
        error_hint(err, "see that 'vctl parameters get' worked: its login may have expired");
        return NULL;
    }
    g_autofree char *json = first == '{' ? g_strdup(text) : decode_base64(name, text, err),
                    *source = g_strconcat(name, first == '{' ? "" : " (decoded)", NULL);
    json_auto_t *catalog = json ? json_parse(source, json, err) : NULL;
    if (json_is_array(json_at(catalog, "resourcePlans")))
        return json_incref(catalog);
    g_autofree char *found = json_describe(json_at(catalog, "resourcePlans"));
    if (catalog)
        error_set(err, "%s: resourcePlans: expected an array, found %s", name, found);
    error_hint(err, GET_HINT);
    return NULL;
}

char *sdi_catalog_encode(const json_t *catalog)
{
    g_autofree char *compact = json_format(catalog, STYLE_COMPACT), *line = g_strconcat(compact, "\n", NULL);
    return g_base64_encode((const guchar *)line, strlen(line));
}

json_t *sdi_selector_parse(const char *text, Error **err)
{
    json_auto_t *selector = json_object();
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++) {
        if (!g_regex_match_simple("^((?=[^/]{1,253}/)" DNS_LABEL "(\\." DNS_LABEL ")*/)?" LABEL_NAME
                                  "=(" LABEL_NAME ")?$",
                                  *item, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)) {
            error_set(err, "'%s' in the selector is not a label's KEY=VALUE", *item);
            error_hint(err,
                       "write it like nvidia.com/gpu.present=true,pool=a, with no spaces: a plan can only "
                       "ask for equal labels");
            return NULL;
        }
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        if (json_object_get(selector, pair[0])) {
            error_set(err, "the selector has %s twice", pair[0]);
            error_hint(err, "keep one: a node's label has one value");
            return NULL;
        }
        json_object_set_new(selector, pair[0], json_string(pair[1]));
    }
    return json_incref(selector);
}

static void show(GString *changes, char sign, const char *path, const json_t *value)
{
    g_autofree char *text = value ? json_format(value, STYLE_COMPACT) : NULL;
    if (text)
        g_string_append_printf(changes, "%c %s: %s\n", sign, path, text);
}

/* Takes VALUE; NULL removes the key. */
static void change(json_t *object, const char *path, json_t *value, GString *changes)
{
    const char *key = strchr(path, '.') ? strchr(path, '.') + 1 : path;
    if (!json_equal(json_object_get(object, key), value)) {
        show(changes, '-', path, json_object_get(object, key));
        show(changes, '+', path, value);
    }
    if (value)
        json_object_set_new(object, key, value);
    else
        json_object_del(object, key);
}

static json_t *spec_of(json_t *plan, const char *key, Error **err)
{
    if (!json_at(plan, key) || json_is_null(json_at(plan, key)))
        json_object_set_new(plan, key, json_object());
    if (json_is_object(json_at(plan, key)))
        return json_at(plan, key);
    g_autofree char *found = json_describe(json_at(plan, key));
    error_set(err, "the plan's %s: expected an object, found %s", key, found);
    return NULL;
}

json_t *sdi_catalog_edit(json_t *catalog, const char *id, long gpus, const json_t *selector, GString *changes,
                         Error **err)
{
    json_auto_t *edited = json_array();
    g_autoptr(GPtrArray) ids = words_new();
    size_t i;
    json_t *plan;
    json_array_foreach(json_at(catalog, "resourcePlans"), i, plan) {
        words_add(ids, json_text_at(plan, "resourcePlanId"), NULL);
        if (!text_is(json_text_at(plan, "resourcePlanId"), id))
            continue;
        json_t *request = spec_of(plan, "requestSpec", err),
               *limit = request ? spec_of(plan, "limitSpec", err) : NULL;
        if (!limit)
            return NULL;
        change(plan, "nodeSelectors", NULL, changes);
        change(request, "requestSpec.nodeSelectors", json_deep_copy(selector), changes);
        change(request, "requestSpec.gpu", json_string(""), changes);
        change(limit, "limitSpec.gpu", json_sprintf("%ld", gpus), changes);
        json_array_append(edited, plan);
    }
    if (json_array_size(edited))
        return json_incref(edited);
    g_autofree char *hint = ids->len ? text_suggest(id, words_end(ids), "the plans are") : NULL;
    error_set(err, "the catalog has no plan '%s'", id);
    error_hint(err, "%s", hint ?: "it has no plans at all");
    return NULL;
}

/* A quantity, written as a string or a number. NaN if it is neither. */
static double amount(const json_t *value)
{
    double result = json_figure_value(value);
    return json_is_string(value) && !quantity_parse(json_string_value(value), &result, NULL) ? NAN : result;
}

static char *lacks_resource(const json_t *plan, const json_t *node)
{
    static const char *const resources[][2] = { { "gpu", GPU_RESOURCE },
                                                { "cpu", "cpu" },
                                                { "memory", "memory" } };
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        const char *key = resources[i][0], *resource = resources[i][1];
        const json_t *asked = json_at(json_at(plan, "requestSpec"), key);
        /* Kubernetes takes the limit for a request that is left out. */
        if (!asked || json_is_null(asked) || text_is(json_string_value(asked), ""))
            asked = json_at(json_at(plan, "limitSpec"), key);
        if (!asked || json_is_null(asked) || text_is(json_string_value(asked), ""))
            continue;
        double offered = fmax(0, amount(json_object_get(json_at(node, "status.allocatable"), resource)));
        g_autofree char *shown = json_format(asked, STYLE_COMPACT);
        if (isnan(amount(asked)))
            return g_strdup_printf("cannot be compared with the plan's %s, %s, which is no quantity", key,
                                   shown);
        if (offered < amount(asked))
            return g_strdup_printf("has less than %s of %s allocatable", shown, resource);
    }
    return NULL;
}

char *sdi_node_obstacle(const json_t *plan, const json_t *node)
{
    const char *key;
    json_t *item;
    json_object_foreach(json_at(plan, "requestSpec.nodeSelectors"), key, item)
        if (!json_equal(item, json_object_get(json_at(node, "metadata.labels"), key)))
            return g_strdup_printf("lacks the label %s=%s", key, json_string_value(item));
    size_t i;
    bool ready = false;
    json_array_foreach(json_at(node, "status.conditions"), i, item)
        ready |=
            text_is(json_text_at(item, "type"), "Ready") && text_is(json_text_at(item, "status"), "True");
    if (!ready || json_is_true(json_at(node, "spec.unschedulable")))
        return g_strdup(ready ? "is cordoned" : "is not Ready");
    /* A plan has no tolerations, but a pod that asks for GPUs is usually given one for the taint that is
     * named after their resource. */
    json_array_foreach(json_at(node, "spec.taints"), i, item)
        if (g_str_has_prefix(json_text_at(item, "effect") ?: "", "No") &&
            !text_is(json_text_at(item, "key"), GPU_RESOURCE))
            return g_strdup_printf("has the taint %s", json_text_at(item, "key") ?: "");
    return lacks_resource(plan, node);
}
