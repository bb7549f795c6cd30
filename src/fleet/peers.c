#include "fleet/peers.h"

#include "base/quantity.h"
#include "base/text.h"
#include "judge/series.h"
#include "judge/stats.h"

#include <math.h>

#define USUAL_EFFECT 0.10
#define MAD_TO_DEVIATION 1.4826 /* for normal noise */
enum { LEAST_CLASS = 3, DEVIATIONS = 4 };

char *peers_hardware(const Node *node)
{
    g_autofree char *gpus =
        node_gpu_count(node) ? g_strdup_printf(", %d GPUs", node_gpu_count(node)) : g_strdup("");
    return g_strdup_printf("%s%s%d CPUs%s", node->hardware ? node->hardware : "", node->hardware ? ", " : "",
                           node_cpu_count(node), gpus);
}

/* Appends each kind of hardware in the case's team. A node's labels may not tell its model, so the device
 * that a single node's workload reported is added too. */
static void add_hardware(GString *out, const Case *bench_case)
{
    g_autoptr(GPtrArray) kinds = words_new();
    EACH(const Node, node, bench_case->team) {
        g_autofree char *kind = peers_hardware(node);
        if (!g_ptr_array_find_with_equal_func(kinds, kind, g_str_equal, NULL))
            g_ptr_array_add(kinds, g_steal_pointer(&kind));
    }
    g_ptr_array_sort(kinds, compare_texts);
    EACH(const char, kind, kinds)
        g_string_append_printf(out, "%s%s", kind_index ? " with " : "", kind);
    if (bench_case->team->len == 1 && bench_case->facts.device)
        g_string_append_printf(out, ", %s", bench_case->facts.device);
}

static char *class_of(const Case *bench_case)
{
    GString *name = g_string_new(bench_case->workload->name);
    const char *key;
    json_t *value;
    json_auto_t *params = case_like_params(bench_case);
    json_object_foreach(params, key, value)
        g_string_append_printf(name, " %s=%s", key, json_is_string(value) ? json_string_value(value) : "");
    g_string_append(name, " on ");
    if (bench_case->team->len > 1)
        g_string_append_printf(name, "%u nodes of ", bench_case->team->len);
    add_hardware(name, bench_case);
    return g_string_free(name, FALSE);
}

/* Sets the median, the spread and the limit. A retest's BASELINE, which has the whole fleet's figures, takes
 * the place of its own few values. */
static void summarise(Peers *peers, const json_t *baseline, double effect)
{
    GArray *values = peers->values;
    const double *all = (const double *)(const void *)values->data;
    peers->count = values->len;
    peers->median = stats_median(all, values->len);
    g_autofree double *distances = g_new(double, values->len);
    for (guint i = 0; i < values->len; i++) {
        distances[i] = fabs(all[i] - peers->median);
        peers->least = fmin(peers->least, all[i]);
        peers->most = fmax(peers->most, all[i]);
    }
    peers->deviation = MAD_TO_DEVIATION * stats_median(distances, values->len);
    const json_t *earlier = json_object_get(json_object_get(baseline, peers->class), peers->metric);
    if (json_figure_at(earlier, "count") >= LEAST_CLASS && json_figure_at(earlier, "count") <= G_MAXINT) {
        peers->count = (guint)json_figure_at(earlier, "count");
        peers->median = json_figure_at(earlier, "median");
        peers->deviation = json_figure_at(earlier, "deviation");
    }
    double margin = fmax(effect * fabs(peers->median), DEVIATIONS * peers->deviation);
    peers->limit = peers->count < LEAST_CLASS
                       ? NAN
                       : peers->median + (peers->better == BETTER_HIGHER ? -margin : margin);
}

static Peers *peers_of(Result *result, GHashTable *by_name, const char *class, const MetricResult *metric)
{
    g_autofree char *key = g_strconcat(class, "\n", metric->name, NULL);
    Peers *peers = g_hash_table_lookup(by_name, key);
    if (peers)
        return peers;
    peers = pool_alloc(result->pool, sizeof *peers);
    *peers = (Peers){ pool_text(result->pool, class),
                      metric->name,
                      metric->unit,
                      metric->better,
                      .least = NAN,
                      .most = NAN,
                      .values = pool_keep(result->pool, g_array_new(FALSE, FALSE, sizeof(double)),
                                          (GDestroyNotify)g_array_unref) };
    g_hash_table_insert(by_name, g_steal_pointer(&key), peers);
    g_ptr_array_add(result->peers, peers);
    return peers;
}

/* Sorts every metric into its class of peers. A retest is held to its class but adds no value to it, because
 * its pair was picked for being slow and would drag the median down. */
static void gather(Result *result)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH(const CaseResult, each, result->cases) {
        if (!each->measured)
            continue;
        g_autofree char *class = class_of(each->bench_case);
        EACH(MetricResult, metric, each->metrics) {
            double value = series_weakest(each->bench_case, metric).value;
            /* Only the primary metrics of a team count. Its others include the times of small messages, which
             * are mostly noise. */
            if (!(each->bench_case->team->len > 1 ? metric->primary : metric_is_reported(metric)) ||
                isnan(value))
                continue;
            Peers *peers = peers_of(result, by_name, class, metric);
            metric->peers = peers;
            if (!each->bench_case->retest)
                g_array_append_val(peers->values, value);
        }
    }
}

static const char *describe(const CaseResult *result, const Standing *standing, Pool *pool)
{
    const Peers *peers = standing->metric->peers;
    const Weakest *weakest = &standing->weakest;
    const char *whose = "";
    if (weakest->gpu)
        whose = pool_printf(pool, " of %s", weakest->gpu);
    else if (weakest->copy >= 0)
        whose = pool_printf(pool, " of %s %d", result->bench_case->needs.each_gpu ? "GPU" : "copy",
                            weakest->copy);
    else if (standing->metric->copy_count)
        whose = " of the worst copy in each run";
    return pool_printf(pool, "%s%s is %s%s%s, %.0f%% %s the median of %u alike, %s", peers->metric, whose,
                       number_rounded(weakest->value, 4).text, peers->unit ? " " : "",
                       peers->unit ? peers->unit : "", 100 * fabs(weakest->value / peers->median - 1),
                       weakest->value < peers->median ? "below" : "above", peers->count,
                       number_rounded(peers->median, 4).text);
}

/* Sets a case's standing from the metric that is furthest behind its peers. An outlier comes first, and then
 * one that failed its gate. */
static void place(CaseResult *result, Pool *pool)
{
    Standing *standing = &result->standing;
    double furthest = -INFINITY;
    bool outlier = false;
    EACH(const MetricResult, metric, result->metrics) {
        if (!metric->peers)
            continue;
        Weakest weakest = series_weakest(result->bench_case, metric);
        double value = weakest.value, sign = metric->better == BETTER_HIGHER ? 1 : -1;
        bool beyond = sign * value < sign * metric->peers->limit;
        double behind = (beyond || metric->gate == VERDICT_FAIL ? 1e6 : 0) +
                        sign * (metric->peers->median - value) / fabs(metric->peers->median);
        if (standing->metric && (outlier > beyond || (outlier == beyond && !(behind > furthest))))
            continue;
        *standing = (Standing){ .metric = metric, .weakest = weakest };
        furthest = behind;
        outlier = beyond;
    }
    standing->complaint = result->verdict == VERDICT_FAIL ? result->reason
                          : outlier                       ? describe(result, standing, pool)
                                                          : NULL;
    standing->sound = !standing->complaint && result->measured;
}

void peers_judge(Result *result)
{
    const FleetSettings *settings = &result->record->suite->fleet;
    gather(result);
    EACH(Peers, peers, result->peers)
        summarise(peers, settings->baseline, settings->effect ? settings->effect : USUAL_EFFECT);
    EACH(CaseResult, each, result->cases)
        place(each, result->pool);
}
