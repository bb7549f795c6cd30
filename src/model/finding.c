#include "model/finding.h"

#include "base/text.h"

const char *layer_name(Layer layer)
{
    static const char *const names[] = {
        "access",   "node",    "hardware", "chassis",  "memory",     "kernel",    "labels",  "driver",
        "ecc",      "clocks",  "pcie",     "fabric",   "rdma",       "peers",     "runtime", "plugin",
        "operator", "network", "opencl",   "capacity", "scheduling", "processes", "load",    "governor",
        "quota",    "disk",    "ulimits",  "engine",   "images",     "require",   "probe",
    };
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == LAYER_PROBE + 1);
    return names[layer];
}

const char *health_name(Health health)
{
    static const char *const names[] = { "pass", "unknown", "warn", "unknown", "fail" };
    return names[health];
}

Finding *findings_add(GPtrArray *findings, Pool *pool, Layer layer, Health health, const char *format, ...)
{
    Finding *finding = pool_alloc(pool, sizeof *finding);
    *finding = (Finding){ layer, health, pool_keep(pool, FORMAT_ARGUMENTS(format), g_free) };
    g_ptr_array_add(findings, finding);
    return finding;
}

void findings_add_error(GPtrArray *findings, Pool *pool, Layer layer, Health health, const Error *error)
{
    findings_add(findings, pool, layer, health, "%s", error->message)->hint = pool_text(pool, error->hint);
}

json_t *finding_to_json(const Finding *finding, const GPtrArray *nodes)
{
    json_t *object =
        json_pack("{ssssssso}", "layer", layer_name(finding->layer), "status", health_name(finding->health),
                  "message", finding->message, "hint", json_text(finding->hint));
    if (nodes) {
        json_t *names = json_array();
        EACH(const char, name, nodes)
            json_array_append_new(names, json_text(name));
        json_object_set_new(object, "nodes", names);
    }
    return object;
}

json_t *run_findings_to_json(const GPtrArray *findings)
{
    json_t *array = json_array();
    EACH(const RunFinding, each, findings) {
        json_t *object = finding_to_json(&each->finding, each->nodes);
        if (each->of_selection)
            json_object_set_new(object, "of_selection", json_true());
        json_array_append_new(array, object);
    }
    return array;
}

/* A status that is not known here counts as a failure, so that a damaged one cannot let a case run. */
static Finding finding_from_json(const json_t *object)
{
    Finding finding = { LAYER_ACCESS, HEALTH_PASS, json_text_at(object, "message") ?: "",
                        json_text_at(object, "hint") };
    while (finding.layer < LAYER_PROBE && !text_is(layer_name(finding.layer), json_text_at(object, "layer")))
        finding.layer++;
    while (finding.health < HEALTH_FAIL &&
           !text_is(health_name(finding.health), json_text_at(object, "status")))
        finding.health++;
    return finding;
}

GPtrArray *run_findings_from_json(const json_t *array, Pool *pool)
{
    GPtrArray *findings = pool_array(pool);
    size_t i, j;
    json_t *object, *name;
    json_array_foreach(array, i, object) {
        RunFinding *each = pool_alloc(pool, sizeof *each);
        *each = (RunFinding){ finding_from_json(object), pool_array(pool),
                              json_is_true(json_at(object, "of_selection")) };
        json_array_foreach(json_at(object, "nodes"), j, name)
            if (json_is_string(name))
                g_ptr_array_add(each->nodes, (void *)json_string_value(name));
        g_ptr_array_add(findings, each);
    }
    return findings;
}
