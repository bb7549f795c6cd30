#include "history/digest.h"

#include "base/text.h"
#include "check/health/traits.h"
#include "judge/conditions.h"
#include "judge/disturbance.h"
#include "judge/series.h"
#include "model/answers.h"
#include "model/checkup.h"
#include "model/history.h"

#include <math.h>

typedef struct {
    json_int_t index;
    json_t *conditions, *serials;
} Owner;

typedef struct {
    const Record *record;
    json_t *sets, *figures;
    GHashTable *set_numbers; /* by a set's text: its index in SETS, plus one */
    GHashTable *owners;      /* of Owner, by name */
    GPtrArray *names;        /* of the owners, in order */
    GHashTable *by_key;      /* of the objects in FIGURES */
    GHashTable *cells; /* by figure and owner: the index in "values" at which its row starts, plus one */
    Pool *pool;
} Digest;

char *figure_key(const char *workload, int revision, const json_t *params, const char *metric,
                 const char *unit, bool lower, bool weakest)
{
    g_autofree char *text = json_format(params, STYLE_SORTED);
    return g_strdup_printf("%s\n%s\n%s\n%s\n%d%d\n%d", workload, text, metric, unit ?: "", lower, weakest,
                           revision);
}

/* The name of the machine at that INDEX of the case's team. */
static const char *machine_name(const Record *record, const Case *bench_case, guint index, Pool *pool)
{
    const char *name =
        ((Node *)bench_case->team->pdata[index])->name ?: pool_keep(pool, case_nodes(bench_case), g_free);
    return *name                     ? name
           : record->header.imported ? "imported"
           : record->engine.place    ? "any node"
                                     : record->header.start.host.hostname ?: "this machine";
}

GPtrArray *digest_owners(const Record *record, const Case *bench_case, Pool *pool)
{
    GPtrArray *names = pool_array(pool);
    const Span *span = &bench_case->workload->span;
    if (span->nodes < 0)
        g_ptr_array_add(names, OWNER_ALL);
    else if (span->by && bench_case->node.group)
        g_ptr_array_add(names, pool_printf(pool, OWNER_RACK "%s", bench_case->node.group));
    else
        for (guint i = 0; i < bench_case->team->len && case_measures_on(bench_case, i); i++)
            g_ptr_array_add(names, (void *)machine_name(record, bench_case, i, pool));
    return names;
}

static Owner *owner_named(Digest *digest, const char *name)
{
    Owner *owner = g_hash_table_lookup(digest->owners, name);
    if (owner)
        return owner;
    owner = pool_alloc(digest->pool, sizeof *owner);
    *owner = (Owner){ digest->names->len, json_keep(digest->pool, json_object()),
                      json_keep(digest->pool, json_object()) };
    g_hash_table_insert(digest->owners, (void *)name, owner);
    g_ptr_array_add(digest->names, (void *)name);
    if (!digest->record->engine.place)
        conditions_add_host(owner->conditions, &digest->record->header.start.host);
    conditions_add(owner->conditions, "engine version", digest->record->engine.version);
    return owner;
}

static json_int_t set_number(Digest *digest, json_t *set)
{
    char *text = json_format(set, STYLE_SORTED);
    gsize number = GPOINTER_TO_SIZE(g_hash_table_lookup(digest->set_numbers, text));
    if (number) {
        g_free(text);
        return (json_int_t)number - 1;
    }
    json_array_append(digest->sets, set);
    g_hash_table_insert(digest->set_numbers, pool_keep(digest->pool, text, g_free),
                        GSIZE_TO_POINTER(json_array_size(digest->sets)));
    return (json_int_t)json_array_size(digest->sets) - 1;
}

static void note_node(Owner *owner, const Node *node)
{
    const char *uuid;
    json_t *serial;
    conditions_add(owner->conditions, "hardware", node->hardware);
    conditions_add(owner->serials, "system UUID", json_text_at(node->serials, "system_uuid"));
    json_object_foreach(json_at(node->serials, "gpus"), uuid, serial)
        conditions_add(owner->serials, "GPU cards", json_string_value(serial) ?: uuid);
}

/* A trait with slack, such as the amount of memory, differs a little from boot to boot, and so is left
 * out. */
static void note_traits(Owner *owner, const MachineTraits *traits)
{
    for (guint i = 0; traits && i < traits->all->len; i++) {
        const Trait *trait = &g_array_index(traits->all, Trait, i);
        if (!trait->slack)
            conditions_add(owner->conditions, trait->rule->title, trait->text);
    }
}

/* Records the conditions of a case's owners. An owner that is a whole team gets the conditions of all its
 * nodes. */
static void note_case(Digest *digest, const Case *bench_case, const GPtrArray *names, GHashTable *traits)
{
    bool as_team = names->len < bench_case->team->len && workload_has_ranks(bench_case->workload);
    EACH(const char, name, names) {
        Owner *owner = owner_named(digest, name);
        EACH(const Node, node, bench_case->team) {
            if (!as_team && node_index != name_index)
                continue;
            if (!as_team)
                note_node(owner, node);
            note_traits(owner, node->name ? g_hash_table_lookup(traits, node->name) : NULL);
        }
        EACH(const Step, step, bench_case->steps)
            EACH(const Attempt, attempt, step->attempts)
                if (as_team || bench_case->team->len == 1 || text_is(attempt->node, name)) {
                    conditions_add(owner->conditions, "kernel", attempt->kernel);
                    conditions_add(owner->conditions, "GPU driver", attempt->driver);
                }
    }
}

/* Leaves out the keys that only say where a workload runs or how its figures are judged, since they cannot
 * change the figures. */
static void add_workload_settings(json_t *settings, const Suite *suite, const char *name)
{
    static const char *const ignored[] = { "nodes",  "matrix",   "timeout", "retries",
                                           "weight", "overhead", "revision" },
                             *const reading[] = { "match", "key", "combine" };
    json_auto_t *own = json_deep_copy(json_object_get(json_at(suite->resolved, "workloads"), name));
    g_autofree char *path = g_strconcat("workloads.", name, NULL);
    const char *metric;
    json_t *declared;
    json_object_foreach(json_at(own, "metrics"), metric, declared)
        for (size_t i = 0; i < G_N_ELEMENTS(reading); i++) {
            g_autofree char *inner = g_strjoin(".", path, "metrics", metric, reading[i], NULL);
            conditions_add_settings(settings, suite, inner, json_at(declared, reading[i]));
        }
    json_object_del(own, "metrics");
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        json_object_del(own, ignored[i]);
    conditions_add_settings(settings, suite, path, own);
}

/* Every key counts as a setting of the test unless it is listed here, so that a new key is never
 * overlooked. */
static json_t *settings_of(const Suite *suite, const Case *bench_case)
{
    static const char *const ignored[] = { "name",      "description",       "workloads",  "engine",
                                           "fleet",     "hardware",          "on_failure", "require",
                                           "tolerance", "log_name",          "layout",     "pull",
                                           "against",   "fail_on_regression" },
                             *const engine[] = { "engine.type", "engine.args", "engine.env" };
    json_t *settings = json_object();
    json_auto_t *rest = json_copy(suite->resolved);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        json_object_del(rest, ignored[i]);
    conditions_add_settings(settings, suite, "", rest);
    for (size_t i = 0; i < G_N_ELEMENTS(engine); i++)
        conditions_add_settings(settings, suite, engine[i], json_at(suite->resolved, engine[i]));
    add_workload_settings(settings, suite, bench_case->workload->name);
    for (const char **name = bench_case->workload->beside; name && *name; name++)
        add_workload_settings(settings, suite, *name);
    EACH(const Workload, neighbour, bench_case->neighbours)
        add_workload_settings(settings, suite, neighbour->name);
    return settings;
}

static json_t *figure_of(Digest *digest, const Case *bench_case, const MetricResult *metric, bool weakest)
{
    bool lower = metric->better == BETTER_LOWER;
    g_autofree char *key = figure_key(bench_case->workload->name, bench_case->revision, bench_case->params,
                                      metric->name, metric->unit, lower, weakest);
    json_t *figure = g_hash_table_lookup(digest->by_key, key);
    if (figure)
        return figure;
    Case anywhere = { .workload = bench_case->workload, .team = pool_array(digest->pool) };
    g_autofree char *label = case_label(&anywhere, bench_case->params);
    json_auto_t *settings = settings_of(digest->record->suite, bench_case);
    figure =
        json_pack("{so si sO so so so sb sb sI s[]}", "workload", json_text(bench_case->workload->name),
                  "revision", bench_case->revision, "params", bench_case->params, "label", json_text(label),
                  "metric", json_text(metric->name), "unit", json_text(metric->unit), "lower", lower,
                  "weakest", weakest, "settings", set_number(digest, settings), "values");
    json_array_append_new(digest->figures, figure);
    g_hash_table_insert(digest->by_key, pool_text(digest->pool, key), figure);
    return figure;
}

/* A node that ran with several partners gets its best value, since a slow partner holds both back. */
static void add_row(Digest *digest, json_t *figure, const json_t *row)
{
    json_t *values = json_at(figure, "values");
    char *key = pool_printf(digest->pool, "%p %lld", (void *)figure,
                            (long long)json_integer_value(json_array_get(row, CELL_NODE)));
    gsize after = GPOINTER_TO_SIZE(g_hash_table_lookup(digest->cells, key));
    if (!after) {
        g_hash_table_insert(digest->cells, key, GSIZE_TO_POINTER(json_array_size(values) + 1));
        json_array_extend(values, (json_t *)row);
        return;
    }
    json_t *value = json_array_get(row, CELL_VALUE);
    if ((json_real_value(value) < json_real_value(json_array_get(values, after - 1 + CELL_VALUE))) ==
        json_is_true(json_at(figure, "lower")))
        json_array_set(values, after - 1 + CELL_VALUE, value);
}

/* One slow GPU of eight all but vanishes in their sum. */
static bool hides_weakest_gpu(const Case *bench_case, const MetricResult *metric)
{
    EACH(const Step, step, bench_case->steps)
        if (step_counts(step))
            return metric->by_gpu && metric->parts->len > 1 &&
                   series_combination(step, metric->name) != COMBINE_WORST;
    return false;
}

static void add_case(Digest *digest, const CaseResult *result, const GPtrArray *names)
{
    const Case *bench_case = result->bench_case;
    const CaseFacts *facts = &bench_case->facts;
    json_auto_t *device = json_object(), *software = json_object();
    conditions_add(device, "device", facts->device);
    conditions_add(device, "device driver", facts->driver);
    conditions_add(device, "BLAS", facts->blas);
    conditions_add(device, "library", json_text_at(facts->app, "library"));
    conditions_add(software, "seatrial", digest->record->header.start.version);
    conditions_add(software, "workload's version", facts->version);
    conditions_add(software, "image", facts->image);
    conditions_add(software, "image digest", facts->digest ?: facts->image_id);
    if (bench_case->team->len > 1)
        conditions_add(software, "nodes in the team", pool_printf(digest->pool, "%u", bench_case->team->len));
    json_int_t of_device = set_number(digest, device), of_software = set_number(digest, software);
    bool disturbed = !bench_case->neighbours && case_disturbance(result);
    EACH(const MetricResult, metric, result->metrics) {
        int forms = !metric->primary ? 0 : hides_weakest_gpu(bench_case, metric) ? 2 : 1;
        for (int weakest = 0; weakest < forms; weakest++) {
            double value = weakest ? series_weakest(bench_case, metric).value : metric->interval.value;
            json_t *figure = isfinite(value) ? figure_of(digest, bench_case, metric, weakest) : NULL;
            for (guint i = 0; figure && i < names->len; i++) {
                json_auto_t *row = json_pack("[IfiiII]", owner_named(digest, names->pdata[i])->index, value,
                                             (int)metric->samples->len, disturbed, of_device, of_software);
                add_row(digest, figure, row);
            }
        }
    }
}

/* The first piece of evidence against SUSPECT. The caller frees it. */
static char *first_evidence(const Suspect *suspect)
{
    EACH(const Finding, fault, suspect->faults)
        return g_strdup(fault->message);
    EACH(const CaseResult, each, suspect->evidence)
        if (each->standing.complaint)
            return g_strdup_printf("%s: %s", each->bench_case->label, each->standing.complaint);
    return g_strdup(suspect->conclusion);
}

static void add_suspects(json_t *object, const Result *result)
{
    json_t *tested = json_array(), *suspects = json_array();
    EACH(const NodeRuling, ruling, result->acceptance ? result->acceptance->nodes : NULL)
        if (ruling->status != NODE_NOT_JUDGED)
            json_array_append_new(tested, json_text(ruling->name));
    EACH(const Suspect, suspect, result->suspects) {
        json_t *nodes = json_array();
        g_autofree char *evidence = first_evidence(suspect);
        EACH(const Node, node, suspect->nodes)
            json_array_append_new(nodes, json_text(node_title(node)));
        json_array_append_new(suspects, json_pack("{ss so so so}", "kind", suspect_kind_name(suspect->kind),
                                                  "name", json_text(suspect->name), "nodes", nodes,
                                                  "evidence", json_text(evidence)));
    }
    json_object_set_new(object, "tested", tested);
    json_object_set_new(object, "suspects", suspects);
}

json_t *digest_of_result(const Result *result)
{
    g_autoptr(Pool) pool = pool_new();
    const Record *record = result->record;
    Digest digest = { record,
                      json_array(),
                      json_array(),
                      .set_numbers = pool_text_table(pool),
                      .owners = pool_text_table(pool),
                      .names = pool_array(pool),
                      .by_key = pool_text_table(pool),
                      .cells = pool_text_table(pool),
                      .pool = pool };
    GHashTable *traits = pool_text_table(pool);
    EACH(const Subject, subject, record->health ? record->health->nodes : NULL)
        if (subject->name && subject->node.machine)
            g_hash_table_insert(traits, (void *)subject->name, (void *)subject->node.machine->traits);
    EACH(const CaseResult, each, result->cases) {
        /* A retest's pairs were picked for being slow. */
        if (!each->measured || each->bench_case->retest)
            continue;
        const GPtrArray *names = digest_owners(record, each->bench_case, pool);
        note_case(&digest, each->bench_case, names, traits);
        add_case(&digest, each, names);
    }
    json_t *nodes = json_array();
    EACH(const char, name, digest.names) {
        const Owner *owner = owner_named(&digest, name);
        json_array_append_new(nodes, json_pack("{so sI sI}", "name", json_text(name), "node",
                                               set_number(&digest, owner->conditions), "serials",
                                               set_number(&digest, owner->serials)));
    }
    double started = record->header.start.started;
    json_t *object =
        json_pack("{so so so sb ss si sb so so so}", "id", json_text(record->header.id), "suite",
                  json_text(record->suite->name), "started", json_real(isfinite(started) ? started : 0),
                  "finished", record->ended > 0, "verdict", verdict_name(result->verdict), "steps",
                  (int)record->steps->len, "retest", record->suite->fleet.retest != NULL, "conditions",
                  digest.sets, "nodes", nodes, "figures", digest.figures);
    add_suspects(object, result);
    return object;
}
