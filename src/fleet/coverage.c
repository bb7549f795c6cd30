#include "fleet/coverage.h"

#include "base/quantity.h"
#include "base/text.h"
#include "fleet/delivery.h"
#include "fleet/exclusions.h"
#include "fleet/peers.h"
#include "plan/teams.h"

#include <math.h>

/* Says that something is not covered, unless the result says so already. */
G_GNUC_PRINTF(2, 3) static void leave_out(Result *result, const char *format, ...)
{
    const char *text = pool_keep(result->pool, FORMAT_ARGUMENTS(format), g_free);
    EACH(const Claim, claim, result->claims)
        if (text_is(claim->text, text))
            return;
    result_claim(result, (Claim){ ABOUT_SPEED, CLAIM_NOT_COVERED, text });
}

static const char *gate_hint(const Workload *workload, const MetricResult *metric, Pool *pool)
{
    return pool_printf(pool, "state what was promised, with `seatrial report DIR --%s %s.%s=VALUE`",
                       metric->better == BETTER_HIGHER ? "min" : "max", workload->name, metric->name);
}

static Claim claim_at_odds(const Result *result, const char *figure, const Peers *peers, const char *hint)
{
    Pool *pool = result->pool;
    return (Claim){ ABOUT_SPEED, CLAIM_UNDECIDED,
                    pool_printf(pool, "%s ranges from %s to %s in %u like cases, which do not agree", figure,
                                number_rounded(peers->least, 4).text, number_rounded(peers->most, 4).text,
                                peers->count),
                    pool_printf(pool, "add runs (%s), or %s",
                                more_runs_remedy(&result->record->header, 5, "DIR", pool), hint) };
}

/* Returns the claim that says what METRIC was compared with. It is the same for all cases with the same peers
 * and floor. */
static Claim claim_figure(Result *result, const Workload *workload, const MetricResult *metric)
{
    Pool *pool = result->pool;
    const Peers *peers = metric->peers;
    const char *figure = pool_printf(pool, "%s's %s", workload->name, metric->name),
               *hint = gate_hint(workload, metric, pool);
    if (peers && peers->baseline_revision)
        return (Claim){
            ABOUT_SPEED, CLAIM_UNPROVEN,
            pool_printf(pool, "%s is from revision %d, and its baseline is from revision %d", figure,
                        peers->revision, peers->baseline_revision),
            "use the seatrial-workload or the image that measured the baseline, or run the whole fleet again"
        };
    bool gate = metric_has_gate_against_faults(metric), floor = metric_has_floor(metric),
         compared = peers && !isnan(peers->limit), at_odds = compared && peers->at_odds;
    /* If the peers disagree a little, a gate or a floor decides. If they disagree a lot, it may be far too
     * loose to do so. */
    if (at_odds && (!(gate || floor) || peers->far_apart))
        return claim_at_odds(result, figure, peers, gate || floor ? "find out why they differ" : hint);
    if (at_odds)
        result_warn(result, WARN_FLEET, "%s", claim_at_odds(result, figure, peers, hint).text);

    g_autoptr(GPtrArray) limits = words_new();
    if (gate)
        words_add(limits, "its gate", NULL);
    if (floor)
        words_add(limits, metric_floor_text(metric, pool), NULL);
    if (compared && peers->from_baseline)
        words_addf(limits, "a baseline of %u", peers->best.count);
    else if (compared && !at_odds) {
        guint others = (peers->best.count > 1 ? peers->best.count : peers->count) - 1;
        words_addf(limits, "%u peer%s", others, plural(others));
    }
    if (metric->pairs && !gate && metric->better == BETTER_HIGHER)
        words_addf(limits, "%.0f%% of what the pairs showed", 100 * share_of_pairs(result->record->suite));
    else if (metric->pairs && !gate)
        words_add(limits, "what the pairs showed", NULL);
    if (limits->len == 0 && metric->declared->optional)
        return (Claim){ ABOUT_SPEED, CLAIM_NOT_COVERED,
                        pool_printf(pool, "%s, which has no floor and no peer", figure), hint };
    if (limits->len == 0)
        return (Claim){ ABOUT_SPEED, CLAIM_UNPROVEN,
                        pool_printf(pool, "%s is held to nothing: it has no gate, and %s", figure,
                                    peers && peers->count > 1 ? "its peers all give 0"
                                                              : "no peer on the same hardware"),
                        hint };
    if (gate && metric_is_only_capped(metric))
        leave_out(result, "how nodes compare in %s, which does not say what is better", figure);
    else if (!gate && !floor && compared)
        leave_out(result, "a fleet that is slow throughout in %s", figure);
    else if (!gate && !floor)
        leave_out(result, "a smaller loss in %s, which has no gate", figure);
    g_autofree char *list = g_strjoinv(" and to ", (char **)words_end(limits));
    return (Claim){ ABOUT_SPEED, CLAIM_HELD, pool_printf(pool, "%s is held to %s", figure, list) };
}

void coverage_claim_figures(Result *result, const LikeCases *like)
{
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          told = g_hash_table_new(NULL, NULL);
    EACH(CaseResult, each, like->cases) {
        if (!each->measured || each->standing.complaint || each->standing.starved)
            continue;
        each->standing.sound = true;
        EACH(const MetricResult, metric, each->metrics) {
            if (!metric->declared || metric->gate == VERDICT_FAIL)
                continue;
            g_autofree char *key =
                g_strdup_printf("%p %p", metric->peers ? (const void *)metric->peers : metric->declared,
                                metric_has_floor(metric) ? metric->expectation.basis : NULL);
            Claim *claim = g_hash_table_lookup(made, key);
            if (!claim) {
                g_hash_table_insert(made, g_steal_pointer(&key), claim = g_new(Claim, 1));
                *claim = claim_figure(result, like->workload, metric);
            }
            case_claim(each, *claim);
            if (each->reason == claim->text)
                each->standing.repeats_reason = !g_hash_table_add(told, claim);
            each->standing.sound &= claim->state != CLAIM_UNPROVEN;
        }
    }
    if (array_length(like->workload->metrics) == 0)
        leave_out(result, "the speed of %s, which declares no metric", like->workload->name);
    g_autoptr(Pool) pool = pool_new();
    if (delivery_kind_count(delivery_of_cases(result->record, like, pool)) > 1)
        leave_out(result, "how the fleet's kinds of hardware compare with each other");
}

static void claim_not_run(Result *result, const Workload *workload)
{
    bool wanted = workload_has_gate(workload) || !workload->span.by;
    const char *why = workload->span.by ? "no two usable nodes share a known topology label"
                                        : "too few nodes came through the earlier stages";
    const char *text =
        pool_printf(result->pool, "%s%s was not run, since %s", workload->name, wanted ? "" : ", which", why);
    /* If the run has already gone wrong, the missing stage is only a consequence. */
    bool explained = result->suspects->len > 0;
    EACH(const CaseResult, each, result->cases)
        explained |= !each->measured || each->standing.starved || each->verdict == VERDICT_FAIL;
    if (explained)
        leave_out(result, "%s, which was not run", workload->name);
    else
        result_claim(result, (Claim){ ABOUT_COMPLETION, wanted ? CLAIM_UNPROVEN : CLAIM_NOT_COVERED, text,
                                      workload->span.by ? "name a rack's label with fleet.topology" : NULL });
}

static bool is_repeat(const Result *result, const Workload *workload, Pool *pool)
{
    GHashTable *excused = exclusions_excused(result, workload, pool);
    EACH(const Node, node, stage_nodes(result->record, workload, pool))
        if (g_hash_table_contains(excused, node->name))
            return true;
    return false;
}

/* Makes the claim for a workload that has no case because no node has what its `only_with` asks for. */
static void claim_left_out(Result *result, const Workload *workload)
{
    static const char *const lacks[] = { [ONLY_WITH_GPUS] = "no node has a GPU",
                                         [ONLY_WITH_SEVERAL_GPUS] = "no node has several whole GPUs",
                                         [ONLY_WITH_RDMA] = "too few nodes show an active RDMA port",
                                         [ONLY_WITH_SEVERAL_NODES] = "there is only one node" };
    bool apart = result->record->header.imported && spans(&workload->span);
    bool on_cpus = workload_is_only_for_gpus(workload) && stage_keeps_to_cpus(workload);
    const char *why = apart     ? "the nodes were tested apart"
                      : on_cpus ? "the run was kept to the CPUs"
                                : lacks[workload->only_with];
    if (workload_has_gate(workload))
        result_claim(result, (Claim){ ABOUT_GATE, CLAIM_UNPROVEN,
                                      pool_printf(result->pool, "%s has a gate, and was not run, since %s",
                                                  workload->name, why),
                                      "take the gate away, or find out why the hardware is missing" });
    else if (on_cpus)
        leave_out(result, "the GPUs, since %s", why);
    else if (workload->only_with == ONLY_WITH_RDMA || result->cases->len == 0)
        leave_out(result, "%s, since %s", workload->name, why);
    else if (workload->only_with == ONLY_WITH_SEVERAL_NODES)
        leave_out(result, "the network, since %s", why);
}

void coverage_claim_stages(Result *result)
{
    const Record *record = result->record;
    const FleetSettings *settings = &record->suite->fleet;
    g_autoptr(GHashTable) planned = g_hash_table_new(NULL, NULL);
    EACH(const Case, bench_case, record->cases)
        g_hash_table_add(planned, (void *)bench_case->workload);
    EACH(const Workload, workload, record->suite->workloads) {
        g_autoptr(Pool) pool = pool_new();
        guint nodes = stage_nodes(record, workload, pool)->len;
        bool ran = g_hash_table_contains(planned, workload);
        if (!ran && !nodes && workload->only_with)
            claim_left_out(result, workload);
        else if (!ran && nodes && !is_repeat(result, workload, pool))
            claim_not_run(result, workload);
        else if (workload->span.nodes == 2 && !settings->all_pairs &&
                 (nodes > FEW_NODES || (workload->span.rounds && nodes > workload->span.rounds + 1)))
            leave_out(result, "the links that no pair crossed, which fleet.all_pairs would try");
    }
    size_t i;
    json_t *name;
    json_array_foreach(json_at(settings->retest, "left_out"), i, name)
        leave_out(result, "%s, which a retest leaves out", json_string_value(name) ?: "a stage");
}
