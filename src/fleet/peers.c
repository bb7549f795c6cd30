#include "fleet/peers.h"

#include "base/quantity.h"
#include "base/text.h"
#include "fleet/consensus.h"
#include "fleet/delivery.h"
#include "judge/series.h"
#include "model/builtins.h"

#include <math.h>

#define USUAL_EFFECT 0.10
#define SIBLING_EFFECT 0.20  /* wider, since one node's parts are few and unevenly cooled */
#define START_UP_SECONDS 0.5 /* wall times may differ by this much for no reason */
/* Further above the pairs' figure, a team's figure is taken to grow with the team's size. */
#define MOST_GROWTH 1.25

/* The peers that are made of pairs, with what a larger team needs to find them. */
typedef struct {
    const Peers *peers;
    const LikeCases *like;
    const char *kind; /* of the first node of a pair */
} PairFigure;

typedef struct {
    Result *result;
    GHashTable *by_name;     /* of Peers, by class and metric */
    GPtrArray *pair_figures; /* of PairFigure */
    Pool *pool;
} PeerIndex;

bool metric_is_only_capped(const MetricResult *metric)
{
    const Metric *declared = metric->declared;
    return declared && !declared->better && metric->better == BETTER_HIGHER && isnan(declared->min) &&
           !isnan(declared->max);
}

bool metric_has_gate_against_faults(const MetricResult *metric)
{
    return metric->gated &&
           (metric_is_only_capped(metric) ||
            !isnan(metric->better == BETTER_HIGHER ? metric->declared->min : metric->declared->max));
}

/* Returns the interned names of the kinds of hardware in the case's team, sorted. */
static GPtrArray *kinds_in(const Case *bench_case, Delivery *delivery)
{
    GPtrArray *kinds = g_ptr_array_new();
    EACH(const Node, node, bench_case->team) {
        const char *kind = delivery_kind(delivery, node);
        if (!g_ptr_array_find(kinds, kind, NULL))
            g_ptr_array_add(kinds, (void *)kind);
    }
    g_ptr_array_sort(kinds, compare_texts);
    return kinds;
}

/* Returns the pairs' figures for METRIC on the slowest of KINDS, or NULL. If several workloads of pairs have
 * that metric, only one that runs the same command counts. */
static const Peers *shown_by_pairs(const PeerIndex *peer_index, const LikeCases *like, GPtrArray *kinds,
                                   const MetricResult *metric)
{
    const PairFigure *same = NULL, *any = NULL;
    bool ambiguous = false;
    double sign = metric_sign(metric);
    EACH(const PairFigure, figure, peer_index->pair_figures) {
        const Peers *peers = figure->peers;
        if (!text_is(peers->metric, metric->name) || !text_is(peers->unit, metric->unit) ||
            peers->better != metric->better || !(peers->best.median > 0) ||
            !text_is(figure->like->params, like->params) || !g_ptr_array_find(kinds, figure->kind, NULL))
            continue;
        const PairFigure **slowest =
            workloads_run_the_same(figure->like->workload, like->workload) ? &same : &any;
        /* A time is compared only if the suite sets share_of_pairs, which shows that it is a collective's. */
        if (sign < 0 && !(peer_index->result->record->suite->fleet.share_of_pairs && slowest == &same))
            continue;
        ambiguous |= slowest == &any && any && any->like != figure->like;
        if (!*slowest || sign * peers->best.median < sign * (*slowest)->peers->best.median)
            *slowest = figure;
    }
    return same ? same->peers : any && !ambiguous ? any->peers : NULL;
}

/* Whether a team's peers must be teams of the same size. Racks differ in size once their suspects are left
 * out, but beyond two nodes the size hardly changes a bandwidth. */
static bool size_matters(const Case *bench_case, const MetricResult *metric)
{
    return !bench_case->workload->span.by || bench_case->team->len < 3 || !metric->pairs ||
           metric->better == BETTER_LOWER ||
           metric->interval.value > MOST_GROWTH * metric->pairs->best.median;
}

/* Returns the name of a case's class of peers. For a single node it includes the device that the workload
 * reported, since the node's labels may not give its model. */
static char *class_of(const LikeCases *like, const Case *bench_case, const GPtrArray *kinds,
                      const MetricResult *metric, bool tiered)
{
    GString *name = g_string_new(like->name);
    g_string_append(name, " on ");
    if (bench_case->team->len > 1 && size_matters(bench_case, metric))
        g_string_append_printf(name, "%u nodes of ", bench_case->team->len);
    else if (bench_case->team->len > 1)
        g_string_append(name, "3 or more nodes of ");
    EACH(const char, kind, kinds)
        g_string_append(g_string_append(name, kind_index ? " with " : ""), kind);
    if (bench_case->team->len == 1 && bench_case->facts.device)
        g_string_append_printf(name, ", %s", bench_case->facts.device);
    if (tiered && team_crosses_racks(bench_case->team))
        g_string_append(name, ", across racks");
    return g_string_free(name, FALSE);
}

/* Finds the peers of METRIC, and adds them to the result if they are new. */
static Peers *peers_of(PeerIndex *peer_index, const char *class, const MetricResult *metric)
{
    Result *result = peer_index->result;
    g_autofree char *key = g_strconcat(class, "\n", metric->name, NULL);
    Peers *peers = g_hash_table_lookup(peer_index->by_name, key);
    if (peers)
        return peers;
    peers = pool_alloc(result->pool, sizeof *peers);
    *peers = (Peers){ pool_text(result->pool, class),
                      metric->name,
                      metric->unit,
                      metric->better,
                      .least = NAN,
                      .most = NAN,
                      .values = pool_values(result->pool, sizeof(double)) };
    g_hash_table_insert(peer_index->by_name, pool_text(peer_index->pool, key), peers);
    g_ptr_array_add(result->peers, peers);
    return peers;
}

/* Returns a key that is equal for parts of the same kind, link rate and model. */
static char *part_kind_key(const PartSeries *part)
{
    return g_strdup_printf("%s, %s, %s", part->kind ?: "",
                           part->link > 0 ? number_rounded(part->link, 3).text : "",
                           part->origin && part->origin->device ? part->origin->device : "");
}

static Peers *peers_of_kind(Peers *all, const char *kind, Pool *pool)
{
    g_autofree char *class = g_strconcat(all->class, "; parts: ", kind, NULL);
    EACH(Peers, known, all->kinds)
        if (text_is(known->class, class))
            return known;
    Peers *peers = pool_alloc(pool, sizeof *peers);
    *peers = (Peers){
        pool_text(pool, class), all->metric, all->unit,       all->better,
        .least = NAN,           .most = NAN, .primary = true, .values = pool_values(pool, sizeof(double))
    };
    g_ptr_array_add(all->kinds = all->kinds ?: pool_array(pool), peers);
    return peers;
}

/* Groups a node's parts by kind, if it has several kinds, so that the worst of each kind is compared too.
 * Otherwise only the slowest kind, such as a NIC for storage, would ever be compared. */
static void gather_kinds(Peers *all, const Case *bench_case, const MetricResult *metric, Pool *pool)
{
    g_autoptr(GHashTable) worst = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (metric->declared)
        EACH(PartSeries, part, metric->parts) {
            g_autofree char *kind = part_kind_key(part);
            const PartSeries *known = g_hash_table_lookup(worst, kind);
            if (!known ||
                metric_sign(metric) * part->interval.value < metric_sign(metric) * known->interval.value)
                g_hash_table_insert(worst, g_steal_pointer(&kind), part);
        }
    if (g_hash_table_size(worst) > 1)
        EACH(PartSeries, part, metric->parts) {
            g_autofree char *kind = part_kind_key(part);
            Peers *peers = peers_of_kind(all, kind, pool);
            part->peers = peers;
            if (!bench_case->retest && g_hash_table_lookup(worst, kind) == part)
                g_array_append_val(peers->values, part->interval.value);
        }
}

/* DECLARED may be NULL. */
static double effect_on(const Metric *declared, const FleetSettings *settings)
{
    return declared && declared->effect ? declared->effect : settings->effect ?: USUAL_EFFECT;
}

static void summarise(Peers *peers, const FleetSettings *settings, const Case *example)
{
    const json_t *saved = json_object_get(json_object_get(settings->baseline, peers->class), peers->metric);
    double count = json_figure_at(saved, "count");
    bool usable = count >= 1 && count <= G_MAXINT && isfinite(json_figure_at(saved, "median"));
    int saved_revision = (int)fmin(fmax(json_figure_at(saved, "revision"), FIRST_REVISION), G_MAXINT);
    peers->revision = example->revision;
    if (usable && saved_revision != MAX(example->revision, FIRST_REVISION)) {
        peers->baseline_revision = saved_revision;
        usable = false;
    }
    Consensus baseline = { usable ? (guint)count : 0, json_figure_at(saved, "median"),
                           fmax(0, json_figure_at(saved, "deviation")) };
    bool timed = usage_metric(peers->metric) && !workload_metric(example->workload, peers->metric);
    ConsensusRules rules = { effect_on(workload_metric(example->workload, peers->metric), settings),
                             timed ? START_UP_SECONDS : 0, peers->primary, case_is_pair(example) };
    consensus_find(peers, &rules, usable ? &baseline : NULL);
}

/* Only the primary metrics of a team count. Its others include the times of small messages, which are mostly
 * noise. */
static bool is_compared(const Case *bench_case, const MetricResult *metric)
{
    return (bench_case->team->len > 1 ? metric->primary : metric_is_reported(metric)) &&
           !metric_is_only_capped(metric);
}

/* Sorts every metric of LIKE into its class of peers. A retest is compared with its class but adds no value
 * to it, because its pair was chosen for being slow. */
static void gather(PeerIndex *peer_index, const LikeCases *like)
{
    Result *result = peer_index->result;
    const FleetSettings *settings = &result->record->suite->fleet;
    Delivery *delivery = delivery_of_cases(result->record, like, peer_index->pool);
    guint first = result->peers->len;
    const Case *example = NULL;
    EACH(const CaseResult, each, like->cases) {
        if (!each->measured)
            continue;
        const Case *bench_case = example = each->bench_case;
        g_autoptr(GPtrArray) kinds = kinds_in(bench_case, delivery);
        EACH(MetricResult, metric, each->metrics) {
            double value = is_compared(bench_case, metric) ? series_weakest(bench_case, metric).value : NAN;
            if (isnan(value))
                continue;
            if (bench_case->team->len > 1 && !case_is_pair(bench_case))
                metric->pairs = shown_by_pairs(peer_index, like, kinds, metric);
            g_autofree char *class = class_of(like, bench_case, kinds, metric, settings->tiered);
            guint known = result->peers->len;
            Peers *peers = peers_of(peer_index, class, metric);
            metric->peers = peers;
            peers->primary |= metric->primary;
            if (!bench_case->retest)
                g_array_append_val(peers->values, value);
            gather_kinds(peers, bench_case, metric, result->pool);
            if (result->peers->len > known && case_is_pair(bench_case)) {
                PairFigure *figure = pool_alloc(peer_index->pool, sizeof *figure);
                *figure = (PairFigure){ peers, like, kinds->pdata[0] };
                g_ptr_array_add(peer_index->pair_figures, figure);
            }
        }
    }
    for (guint i = first; example && i < result->peers->len; i++) {
        Peers *peers = result->peers->pdata[i];
        summarise(peers, settings, example);
        EACH(Peers, kind, peers->kinds)
            summarise(kind, settings, example);
    }
}

static const char *whose(const CaseResult *result, const MetricResult *metric, const Weakest *weakest)
{
    if (weakest->part)
        return pool_printf(result->pool, " of %s", weakest->part->name);
    if (weakest->copy >= 0)
        return pool_printf(result->pool, " of %s %d", result->bench_case->needs.each_gpu ? "GPU" : "copy",
                           weakest->copy);
    return metric->copy_count ? " of the worst copy in each run" : "";
}

/* Returns a text such as "fp64 of GPU 3 is 10 GFLOP/s". */
static const char *state(const CaseResult *result, const MetricResult *metric, const Weakest *figure)
{
    return pool_printf(result->pool, "%s%s is %s%s%s", metric->name, whose(result, metric, figure),
                       number_rounded(figure->value, 4).text, metric->unit ? " " : "", metric->unit ?: "");
}

/* Describes how FIGURE is past the limit of PEERS, or returns NULL if it is not. SORT is the text's word for
 * the peers. */
static const char *lag_behind(const CaseResult *result, const MetricResult *metric, const Weakest *figure,
                              const Peers *peers, const char *sort)
{
    double value = figure->value, best = peers->best.median;
    if (!(metric_sign(metric) * value < metric_sign(metric) * peers->limit) || (best == 0 && metric->gated))
        return NULL;
    Pool *pool = result->pool;
    const char *group = peers->best.count == peers->count ? "the median of"
                        : peers->best.count == 1
                            ? "the best of"
                            : pool_printf(pool, "the median of the best %u of", peers->best.count);
    return pool_printf(pool, "%s, %s%s %s %u %s, %s", state(result, metric, figure),
                       best ? pool_printf(pool, "%.0f%% ", 100 * fabs(value / best - 1)) : "",
                       value < best ? "below" : "above", group, peers->count, sort,
                       number_rounded(best, 4).text);
}

/* A collective's latency grows at most with the number of nodes, as it does in a ring. */
static const char *lag_behind_pairs(const CaseResult *result, const MetricResult *metric,
                                    const Weakest *figure, double share)
{
    if (!metric->pairs || metric_has_gate_against_faults(metric))
        return NULL;
    double pairs = metric->pairs->best.median,
           most = pairs * result->bench_case->team->len / 2 *
                  fmax(1 / share, 1 + (metric->declared ? metric->declared->effect : 0));
    if (metric->better == BETTER_HIGHER ? !(figure->value < share * pairs) : !(figure->value > most))
        return NULL;
    return metric->better == BETTER_HIGHER
               ? pool_printf(result->pool, "%s, less than %.0f%% of the %s that pairs reach",
                             state(result, metric, figure), 100 * share, number_rounded(pairs, 4).text)
               : pool_printf(result->pool, "%s, and the %s of the pairs allows at most %s",
                             state(result, metric, figure), number_rounded(pairs, 4).text,
                             number_rounded(most, 4).text);
}

/* Compares each part with the fleet, and with the like parts of its own node. The second is needed because
 * nodes are compared by their worst parts, so nodes that each had one slow part would agree. Returns a
 * description of the first part that lags only behind those of its own kind, or NULL. */
static const char *compare_parts(const CaseResult *result, const MetricResult *metric,
                                 const FleetSettings *settings)
{
    g_autoptr(Pool) pool = pool_new();
    GHashTable *by_kind = pool_text_table(pool);
    GPtrArray *siblings = pool_array(pool); /* of Peers, for each part */
    EACH(const PartSeries, part, metric->parts) {
        char *key = pool_keep(pool, part_kind_key(part), g_free);
        Peers *peers = g_hash_table_lookup(by_kind, key);
        if (!peers) {
            g_hash_table_insert(by_kind, key, peers = pool_alloc(pool, sizeof *peers));
            *peers = (Peers){ .better = metric->better, .values = pool_values(pool, sizeof(double)) };
        }
        g_array_append_val(peers->values, part->interval.value);
        g_ptr_array_add(siblings, peers);
    }
    const char *first = NULL;
    EACH(PartSeries, part, metric->parts) {
        Peers *peers = siblings->pdata[part_index];
        if (!peers->count)
            consensus_find(peers,
                           &(ConsensusRules){ fmax(effect_on(metric->declared, settings), SIBLING_EFFECT),
                                              .primary = true },
                           NULL);
        Weakest figure = { part->interval.value, part->copy, part };
        const char *in_fleet = lag_behind(result, metric, &figure, metric->peers, "alike"), *in_kind = NULL;
        if (!in_fleet && part->peers)
            in_kind = lag_behind(result, metric, &figure, part->peers, "alike");
        if (!in_fleet && !in_kind && metric->declared)
            in_kind = lag_behind(result, metric, &figure, peers, "like it beside it");
        part->shortfall = part->shortfall ?: in_fleet ?: in_kind;
        first = first ?: in_kind;
    }
    return first;
}

/* Describes how METRIC lags behind its peers or behind the pairs, or returns NULL. */
static const char *find_lag(const CaseResult *result, const MetricResult *metric, const Weakest *weakest,
                            const Suite *suite)
{
    const char *of_part = metric->parts ? compare_parts(result, metric, &suite->fleet) : NULL;
    return lag_behind(result, metric, weakest, metric->peers, "alike") ?: of_part ?: lag_behind_pairs(result, metric, weakest, share_of_pairs(suite));
}

/* Sets a case's standing from its worst metric. A metric that lags behind its peers is the worst, then one
 * that missed its gate or its floor, and then the one furthest from the best. */
static void place(CaseResult *result, const Suite *suite)
{
    Standing *standing = &result->standing;
    double furthest = -INFINITY;
    EACH(const MetricResult, metric, result->metrics) {
        if (!metric->peers)
            continue;
        Weakest weakest = series_weakest(result->bench_case, metric);
        const char *lag = find_lag(result, metric, &weakest, suite);
        double best = metric->peers->best.median, sign = metric_sign(metric);
        double behind = (lag ? 2e6 : 0) + (metric->gate == VERDICT_FAIL || metric->below_floor ? 1e6 : 0) +
                        (best ? sign * (best - weakest.value) / fabs(best) : 0);
        if (standing->metric && !(behind > furthest))
            continue;
        *standing = (Standing){ .lag = lag, .metric = metric, .weakest = weakest };
        furthest = behind;
    }
    standing->complaint = result->verdict == VERDICT_FAIL ? result->reason : standing->lag;
}

void peers_judge(Result *result, const GPtrArray *all)
{
    g_autoptr(Pool) pool = pool_new();
    PeerIndex peer_index = { result, pool_text_table(pool), pool_array(pool), pool };
    /* Stages come in order, so the pairs have been summarised by the time that a larger team needs them. */
    EACH(const LikeCases, like, all)
        gather(&peer_index, like);
    EACH(CaseResult, each, result->cases)
        place(each, result->record->suite);
}
