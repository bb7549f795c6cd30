#include "model/claim.h"

const char *const claim_topic_names[] = { "completion", "hardware", "gate", "speed", "health" };
const char *const claim_state_names[] = { "not-covered", "held", "undecided", "unproven", "broken" };

static const struct {
    const char *name;
    int exit_code;
} verdicts[] = { { "pass", 0 }, { "inconclusive", 4 }, { "not-judged", 3 }, { "fail", 1 } };

const char *verdict_name(Verdict verdict)
{
    return verdicts[verdict].name;
}

int verdict_exit_code(Verdict verdict)
{
    return verdicts[verdict].exit_code;
}

Claim *claims_add(GPtrArray *claims, Pool *pool, Claim claim)
{
    Claim *kept = pool_alloc(pool, sizeof *kept);
    *kept = claim;
    g_ptr_array_add(claims, kept);
    return kept;
}

const char *more_runs_remedy(const RunHeader *header, long more, const char *dir, Pool *pool)
{
    if (header->imported)
        return "measure again with more runs, and import the results into a new directory";
    if (header->hep_score)
        return "raise `repetitions` in the config, and start a new run";
    return pool_printf(pool, "seatrial resume %s --runs %ld", dir, more);
}

const char *more_runs_hint(const RunHeader *header, long more, const char *of, const char *dir, Pool *pool)
{
    return more ? pool_printf(pool, "about %ld more runs%s would settle that: %s", more, of,
                              more_runs_remedy(header, more, dir, pool))
                : "it is too close for more runs to settle; use a quieter machine, or make each run longer";
}

Verdict claims_verdict(const GPtrArray *claims, const Claim **decisive)
{
    static const Verdict given[] = {
        [CLAIM_NOT_COVERED] = VERDICT_NOT_JUDGED,
        [CLAIM_HELD] = VERDICT_PASS,
        [CLAIM_UNDECIDED] = VERDICT_INCONCLUSIVE,
        [CLAIM_UNPROVEN] = VERDICT_NOT_JUDGED,
        [CLAIM_BROKEN] = VERDICT_FAIL,
    };
    const Claim *heaviest = NULL;
    EACH(const Claim, claim, claims)
        if (!heaviest || claim->state > heaviest->state)
            heaviest = claim;
    ClaimState state = heaviest ? heaviest->state : CLAIM_NOT_COVERED;
    if (decisive)
        *decisive = state > CLAIM_HELD ? heaviest : NULL;
    return given[state];
}
