#include "model/checkup.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

enum { LONGEST_TEXT = 500 };

const Equipment equipment_unknown = { NAN, NAN, NAN, NAN, NAN };

const char *layer_name(Layer layer)
{
    static const char *const names[] = {
        "access",   "node",       "hardware",  "labels",  "driver",   "ecc",     "clocks",
        "pcie",     "fabric",     "runtime",   "plugin",  "operator", "network", "opencl",
        "capacity", "scheduling", "processes", "load",    "governor", "quota",   "disk",
        "ulimits",  "engine",     "images",    "require", "probe",
    };
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == LAYER_PROBE + 1);
    return names[layer];
}

const char *health_name(Health health)
{
    static const char *const names[] = { "pass", "unknown", "warn", "unknown", "fail" };
    return names[health];
}

/* Equal texts share one copy, so they can be compared by address. */
static const char *keep(Checkup *checkup, const char *text)
{
    if (!text)
        return NULL;
    size_t plain = 0;
    while (g_ascii_isprint(text[plain]))
        plain++;
    g_autofree char *line = text[plain] || plain > LONGEST_TEXT ? text_excerpt(text, LONGEST_TEXT) : NULL;
    return g_string_chunk_insert_const(checkup->texts, line ? line : text);
}

static Subject *subject_new(Checkup *checkup, const char *name, const Equipment *equipment)
{
    Subject *subject = pool_alloc(checkup->pool, sizeof *subject);
    *subject = (Subject){ checkup, keep(checkup, name), *equipment };
    subject->equipment.gpu_model = keep(checkup, equipment->gpu_model);
    subject->equipment.driver = keep(checkup, equipment->driver);
    subject->findings = pool_array(checkup->pool);
    return subject;
}

Checkup *checkup_new(void)
{
    Checkup *checkup = g_new0(Checkup, 1);
    checkup->pool = pool_new();
    checkup->texts = g_string_chunk_new(4096);
    checkup->nodes = pool_array(checkup->pool);
    checkup->whole = subject_new(checkup, NULL, &equipment_unknown);
    return checkup;
}

void checkup_free(Checkup *checkup)
{
    if (!checkup)
        return;
    pool_free(checkup->pool);
    g_string_chunk_free(checkup->texts);
    g_free(checkup);
}

Subject *checkup_add_node(Checkup *checkup, const char *name, const Equipment *equipment)
{
    Subject *node = subject_new(checkup, name, equipment);
    g_ptr_array_add(checkup->nodes, node);
    return node;
}

void subject_note(Subject *subject, Layer layer, Health health, const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    Finding *finding = pool_alloc(subject->checkup->pool, sizeof *finding);
    *finding = (Finding){ layer, health, keep(subject->checkup, message) };
    g_ptr_array_add(subject->findings, finding);
}

void subject_hint(Subject *subject, const char *format, ...)
{
    g_autofree char *hint = FORMAT_ARGUMENTS(format);
    Finding *last = subject->findings->pdata[subject->findings->len - 1];
    last->hint = keep(subject->checkup, hint);
}

void subject_note_error(Subject *subject, Layer layer, Health health, const Error *error)
{
    subject_note(subject, layer, health, "%s", error->message);
    if (error->hint)
        subject_hint(subject, "%s", error->hint);
}

bool subject_has(const Subject *subject, Layer layer, Health health)
{
    EACH(const Finding, finding, subject->findings)
        if (finding->layer == layer && finding->health >= health)
            return true;
    return false;
}

GPtrArray *checkup_nodes_with(const Checkup *checkup, const Finding *finding)
{
    GPtrArray *nodes = g_ptr_array_new();
    EACH(Subject, node, checkup->nodes)
        EACH(const Finding, own, node->findings)
            if (own->message == finding->message && own->health == finding->health) {
                g_ptr_array_add(nodes, node);
                break;
            }
    return nodes;
}

json_t *finding_to_json(const Finding *finding, const GPtrArray *nodes)
{
    json_t *object =
        json_pack("{ssssssso}", "layer", layer_name(finding->layer), "status", health_name(finding->health),
                  "message", finding->message, "hint", json_text(finding->hint));
    if (nodes) {
        json_t *names = json_array();
        EACH(const Subject, node, nodes)
            json_array_append_new(names, json_text(node->name));
        json_object_set_new(object, "nodes", names);
    }
    return object;
}

char *equipment_describe(const Equipment *equipment)
{
    GString *text = g_string_new(NULL);
    if (equipment->gpus > 0 && equipment->gpu_model)
        g_string_append_printf(text, ", %.0f x %s", equipment->gpus, equipment->gpu_model);
    else if (equipment->gpus > 0)
        g_string_append_printf(text, ", %.0f GPU%s", equipment->gpus, plural(equipment->gpus));
    if (equipment->gpus > 0 && !isnan(equipment->gpu_memory))
        g_string_append_printf(text, " (%s)", bytes_rounded(equipment->gpu_memory).text);
    if (equipment->driver)
        g_string_append_printf(text, ", driver %s", equipment->driver);
    if (!isnan(equipment->cpus))
        g_string_append_printf(text, ", %s CPU%s", number_exact(equipment->cpus).text,
                               plural(equipment->cpus));
    if (!isnan(equipment->memory))
        g_string_append_printf(text, ", %s", bytes_rounded(equipment->memory).text);
    return g_string_free(g_string_erase(text, 0, MIN(2, text->len)), false);
}

static int by_layer(const void *a, const void *b)
{
    const Finding *first = *(Finding *const *)a, *second = *(Finding *const *)b;
    return first->layer != second->layer ? (int)first->layer - (int)second->layer
                                         : (int)second->health - (int)first->health;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp((*(Subject *const *)a)->name, (*(Subject *const *)b)->name);
}

static int by_urgency(const void *a, const void *b)
{
    const GPtrArray *first = *(GPtrArray *const *)a, *second = *(GPtrArray *const *)b;
    int worse = (int)((Subject *)second->pdata[0])->health - (int)((Subject *)first->pdata[0])->health;
    return worse ? worse : (int)second->len - (int)first->len;
}

static void weigh(Checkup *checkup, Subject *subject)
{
    g_ptr_array_sort(subject->findings, by_layer);
    EACH(const Finding, finding, subject->findings) {
        const Finding *cause = checkup->cause;
        subject->health = MAX(subject->health, finding->health);
        if (finding->health >= HEALTH_UNVERIFIED &&
            (!cause || finding->health > cause->health ||
             (finding->health == cause->health && finding->layer < cause->layer))) {
            checkup->cause = finding;
            checkup->culprit = subject;
        }
    }
}

static char *likeness(const Subject *node)
{
    g_autofree char *equipment = equipment_describe(&node->equipment);
    GString *key = g_string_new(equipment);
    EACH(const Finding, finding, node->findings)
        g_string_append(g_string_append_c(key, '\1' + finding->health), finding->message);
    return g_string_free(key, false);
}

void checkup_finish(Checkup *checkup)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    checkup->groups = pool_array(checkup->pool);
    g_ptr_array_sort(checkup->nodes, by_name);
    EACH(Subject, node, checkup->nodes) {
        weigh(checkup, node);
        g_autofree char *key = likeness(node);
        GPtrArray *group = g_hash_table_lookup(groups, key);
        if (!group) {
            g_ptr_array_add(checkup->groups, group = pool_array(checkup->pool));
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
        }
        g_ptr_array_add(group, node);
    }
    weigh(checkup, checkup->whole);
    g_ptr_array_sort(checkup->groups, by_urgency);
    EACH(GPtrArray, group, checkup->groups)
        EACH(Subject, node, group)
            node->group = group_index;
    checkup->verdict = !checkup->cause                         ? VERDICT_PASS
                       : checkup->cause->health == HEALTH_FAIL ? VERDICT_FAIL
                                                               : VERDICT_NOT_JUDGED;
}
