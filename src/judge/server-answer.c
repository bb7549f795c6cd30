#include "judge/server-answer.h"

#include "base/text.h"
#include "judge/server-use.h"

/* Whether the server ran out of the memory that it was given, or was so throttled that its client timed out.
 * Any other failure says nothing about the server's size. */
static bool failed_for_size(const Sweep *sweep, const SweepPoint *point)
{
    const CaseResult *result = point->result;
    if (!result->evidence || result->bench_case->disproved)
        return false;
    const Attempt *server = server_attempt(case_last_step(result->bench_case), sweep->server);
    return (server && server->outcome == OUTCOME_OOM && point->resources.memory) ||
           (result->evidence->outcome == OUTCOME_TIMEOUT && server_was_throttled(point));
}

/* Whether the point's only trouble is that its size missed the gates. Claims that an unfinished run has yet
 * to prove are passed over here, and still count against the run. */
static bool can_be_excused(const Result *result, const Sweep *sweep, const SweepPoint *point)
{
    bool missed = false;
    EACH(const Claim, claim, point->result->claims) {
        if (claim->state <= CLAIM_HELD || (claim->state == CLAIM_UNPROVEN && !result->record->ended))
            continue;
        bool of_size =
            claim->topic == ABOUT_GATE || (claim->topic == ABOUT_COMPLETION && failed_for_size(sweep, point));
        if (claim->state == CLAIM_UNPROVEN || !of_size)
            return false;
        missed = true;
    }
    return missed;
}

/* Whether a gate shows that the client delivered its load. A gate on latency alone is easily met under too
 * light a load. */
static bool load_is_gated(const Workload *client)
{
    EACH(const Metric, metric, client->metrics)
        if (text_is(metric->name, usage_metrics[USAGE_WALL_TIME].name)
                ? metric->max > 0
                : metric->min > 0 && metric_better(client, metric->name) == BETTER_HIGHER)
            return true;
    return false;
}

/* Why the point's gates do not settle whether its size is enough, or SWEEP_ANSWERED if they do. A server that
 * was throttled got all of its quota, whatever else the machine was doing. */
static SweepObstacle doubt_about(const Sweep *sweep, const SweepPoint *point)
{
    const CaseResult *result = point->result;
    if (result->verdict == VERDICT_PASS)
        return point->client_limit && !load_is_gated(sweep->workload) ? SWEEP_CLIENT_BOUND
               : server_outran_quota(sweep, point)                    ? SWEEP_TOO_SHORT
                                                                      : SWEEP_ANSWERED;
    if (!result->excused || result->verdict == VERDICT_NOT_JUDGED)
        return SWEEP_MISSING_POINT;
    if (result->evidence && result->evidence->outcome != OUTCOME_TIMEOUT)
        return SWEEP_ANSWERED;
    if (point->client_limit)
        return SWEEP_CLIENT_BOUND;
    if (point->disturbance && !server_was_throttled(point))
        return SWEEP_DISTURBED;
    return result->verdict == VERDICT_FAIL ? SWEEP_ANSWERED : SWEEP_NOISE;
}

/* A point after the one at INDEX that has at least as much of everything and is not enough, or NULL. */
static const SweepPoint *larger_that_missed(const Sweep *sweep, guint index)
{
    const Resources *has = &((const SweepPoint *)sweep->points->pdata[index])->resources;
    for (guint i = index + 1; i < sweep->points->len; i++) {
        const SweepPoint *other = sweep->points->pdata[i];
        if (other->enough == ENOUGH_NO && other->resources.cpus >= has->cpus &&
            other->resources.memory >= has->memory)
            return other;
    }
    return NULL;
}

static void choose(Sweep *sweep)
{
    const SweepPoint *open = NULL, *contradiction = NULL;
    EACH(SweepPoint, point, sweep->points) {
        if (point->enough == ENOUGH_NO)
            continue;
        const SweepPoint *larger = larger_that_missed(sweep, point_index);
        point->contender = !larger;
        if (point->enough == ENOUGH_YES && larger)
            contradiction = larger;
        else if (point->enough == ENOUGH_YES)
            sweep->answer = sweep->answer ?: point;
        else if (!larger)
            open = point;
    }
    if (sweep->answer)
        return;
    sweep->culprit = open ?: contradiction ?: sweep->points->pdata[sweep->points->len - 1];
    sweep->obstacle = open ? doubt_about(sweep, open) : contradiction ? SWEEP_INCONSISTENT : SWEEP_NO_PASS;
}

static void claim_answer(Result *result, const Sweep *sweep)
{
    const char *server = sweep->server->name;
    if (sweep->answer) {
        result_claim(result, (Claim){ ABOUT_GATE, CLAIM_HELD,
                                      pool_printf(result->pool, "an allocation of %s meets the gates of %s",
                                                  server, sweep->label) });
        return;
    }
    ClaimState state = sweep->obstacle == SWEEP_NO_PASS ? CLAIM_BROKEN
                       : sweep->obstacle == SWEEP_NOISE || sweep->obstacle == SWEEP_INCONSISTENT
                           ? CLAIM_UNDECIDED
                           : CLAIM_UNPROVEN;
    result_claim(result,
                 (Claim){ ABOUT_GATE, state,
                          pool_printf(result->pool, "no allocation of %s %s the gates of %s", server,
                                      state == CLAIM_BROKEN ? "meets" : "was shown to meet", sweep->label),
                          "see the answer under its sweep" });
}

void server_answer(Result *result, Sweep *sweep)
{
    EACH(SweepPoint, point, sweep->points) {
        CaseResult *judged = result->cases->pdata[point->result->bench_case->index];
        judged->excused = can_be_excused(result, sweep, point);
        point->enough = doubt_about(sweep, point) != SWEEP_ANSWERED ? ENOUGH_UNKNOWN
                        : judged->verdict == VERDICT_PASS           ? ENOUGH_YES
                                                                    : ENOUGH_NO;
    }
    choose(sweep);
    claim_answer(result, sweep);
}
