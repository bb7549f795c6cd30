#include "fleet/fleet.h"

#include "fleet/acceptance.h"
#include "fleet/blame.h"
#include "fleet/coverage.h"
#include "fleet/delivery.h"
#include "fleet/health.h"
#include "fleet/pairs.h"
#include "fleet/peers.h"
#include "judge/judge.h"

/* Accuses each node of the case EACH that differs from the rest of the fleet. Returns true if there is one,
 * since the case's figures then say nothing about its other nodes. */
static bool accuse_odd_nodes(Suspects *suspects, Delivery *delivery, CaseResult *each)
{
    bool found = false;
    EACH(const Node, node, each->bench_case->team) {
        const char *oddity = node->name ? delivery_oddity(delivery, node) : NULL;
        if (oddity)
            suspects_accuse_odd_node(suspects, node, oddity, each);
        found |= oddity != NULL;
    }
    return found;
}

static void judge_like_cases(Result *result, const LikeCases *like, Suspects *suspects, GPtrArray *retests)
{
    g_autoptr(Pool) pool = pool_new();
    Delivery *delivery = delivery_of_cases(result->record, like, pool);
    GPtrArray *pairs = pool_array(pool);
    blame_review(result->record, like);
    EACH(CaseResult, each, like->cases) {
        if (each->transport_faults)
            suspects_accuse_for_transport(suspects, each);
        if (accuse_odd_nodes(suspects, delivery, each))
            continue;
        if (case_is_pair(each->bench_case))
            g_ptr_array_add(pairs, each);
        else if (each->standing.complaint && !each->transport_faults)
            suspects_accuse_team(suspects, each);
    }
    coverage_claim_figures(result, like);
    if (pairs->len)
        pairs_judge(result, pairs, delivery, suspects, retests);
}

static void judge_fleet(Result *result, GPtrArray *retests)
{
    g_autoptr(Pool) pool = pool_new();
    Suspects *suspects = suspects_new(result, pool);
    const GPtrArray *all = like_cases(result);
    peers_judge(result, all);
    EACH(const LikeCases, like, all)
        judge_like_cases(result, like, suspects, retests);
    health_claim_nodes(result, suspects);
    suspects_sort(suspects);
    if (result->record->ended)
        coverage_claim_stages(result);
    else
        result_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                                      "the run is unfinished, and may lack whole stages" });
}

Result *fleet_judge(const Record *record, GPtrArray *retests)
{
    Result *result = judge_cases(record);
    if (record->suite->fleet.enabled)
        judge_fleet(result, retests);
    judge_conclude(result);
    return result;
}

Result *result_from_record(const Record *record)
{
    g_autoptr(GPtrArray) retests = g_ptr_array_new();
    Result *result = fleet_judge(record, retests);
    if (record->suite->fleet.enabled)
        acceptance_decide(result);
    return result;
}
