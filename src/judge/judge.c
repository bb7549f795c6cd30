#include "judge/judge.h"

#include "base/text.h"
#include "judge/coverage.h"
#include "judge/divisors.h"
#include "judge/expected.h"
#include "judge/flags.h"
#include "judge/gates.h"
#include "judge/repeat.h"
#include "judge/revisions.h"
#include "judge/score.h"
#include "judge/series.h"
#include "judge/studies.h"
#include "judge/transport.h"
#include "judge/warnings.h"
#include "model/builtins.h"
#include "model/fault.h"
#include "model/pairing.h"
#include "model/shortfall.h"

#include <math.h>

/* The first error in what a builtin printed last, or NULL. */
static const char *builtin_error(const Attempt *attempt, Pool *pool)
{
    static const char mark[] = "seatrial-workload: ";
    const char *line = attempt->tail && !attempt->beside ? strstr(attempt->tail, mark) : NULL;
    if (!line)
        return NULL;
    line += strlen(mark);
    return pool_printf(pool, "%.*s", (int)strcspn(line, "\n"), line);
}

/* Appends the builtin's own error to REASON, since a list of suspects shows no logs. Rank 0's error is added
 * too, because the rank that ended first may only have lost its connection to the rank that failed. */
static const char *add_builtin_error(const char *reason, const Step *step, Pool *pool)
{
    const char *own = builtin_error(step->cause, pool),
               *first = workload_has_ranks(step->bench_case->workload)
                            ? builtin_error(step->attempts->pdata[0], pool)
                            : NULL;
    if (own)
        reason = pool_printf(pool, "%s: %s", reason, own);
    return first && !text_is(first, own) ? pool_printf(pool, "%s; %s", reason, first) : reason;
}

/* STATE is broken if STEP is why the case failed, and unproven if it is why it could not be judged. */
static void blame_step(CaseResult *result, const Step *step, ClaimState state, bool in_fleet)
{
    Pool *pool = result->pool;
    const Case *bench_case = result->bench_case;
    const Attempt *cause = result->evidence = step->cause;
    const char *reason = cause && cause->reason ? cause->reason : outcome_names[step->outcome],
               *hint = cause ? cause->hint : NULL;
    if (cause && cause->outcome == OUTCOME_FAILED && cause->exit_code == BUILTIN_EXIT_WRONG &&
        bench_case->workload->builtin && in_fleet)
        reason = add_builtin_error(reason, step, pool);
    if (cause && cause->beside)
        reason = pool_printf(pool, "'%s', which runs beside it: %s", cause->beside, reason);
    else if (cause && !workload_has_ranks(bench_case->workload) && step->attempts->len > 1 &&
             !((Attempt *)step->attempts->pdata[1])->beside)
        reason = pool_printf(pool, "copy %d: %s", cause->copy, reason);
    const char *gpu = cause ? attempt_gpu(bench_case, cause) : NULL;
    if (state == CLAIM_BROKEN && gpu && !strstr(reason, gpu))
        reason = pool_printf(pool, "%s (on %s)", reason, gpu);
    if (state == CLAIM_BROKEN) {
        bool retries_left = bench_case->failures <= bench_case->workload->policy.retries;
        reason =
            pool_printf(pool, "attempt %ld%s%s: %s", step->number + 1, step->warmup ? " (a warm-up)" : "",
                        retries_left ? ", which no retry can take back"
                        : bench_case->failures > 1 && !bench_case->disproved ? ", the last retry"
                                                                             : "",
                        reason);
    } else if (outcome_is_failure(step->outcome)) {
        reason = pool_printf(pool, "its set-up is at fault: %s", reason);
        hint = hint ?: SETUP_HINT;
    }
    case_claim(result, (Claim){ ABOUT_COMPLETION, state, reason, hint });
}

static void explain_unfinished(CaseResult *result, const Record *record, Pool *pool)
{
    const Case *obstacle = pairing_obstacle(result->bench_case->pairing);
    if (record->halt.message)
        case_claim(result,
                   (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN, record->halt.message, record->halt.hint });
    else if (obstacle && !case_out_of_retries(obstacle))
        case_claim(result,
                   (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                            pool_printf(pool, "it takes turns with %s, which cannot be run", obstacle->label),
                            "fix that case, and resume the run" });
    else if (record->ended)
        case_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                                    "it was not run to the end, since another case failed" });
    else
        case_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                                    pool_printf(pool, "the run is unfinished: this case has %ld of its runs",
                                                result->bench_case->runs) });
}

static void add_grants(GrantRange *range, const Step *step)
{
    EACH(const Attempt, attempt, step->attempts)
        if (!attempt->beside)
            grant_range_add(range, attempt->grant);
}

static CaseResult *judge_case(const Case *bench_case, const Record *record, Pool *pool)
{
    CaseResult *result = pool_alloc(pool, sizeof *result);
    *result = (CaseResult){ .bench_case = bench_case,
                            .metrics = series_collect(bench_case, pool),
                            .granted = grant_range_empty,
                            .claims = pool_array(pool),
                            .pool = pool };
    EACH(const Step, step, bench_case->steps)
        add_grants(&result->granted, step);
    EACH(MetricResult, metric, result->metrics)
        if (metric_is_reported(metric))
            series_split(bench_case, metric, pool);
    const Step *last = case_last_step(bench_case);
    if (last && case_out_of_retries(bench_case))
        blame_step(result, bench_case->disproved ?: last, CLAIM_BROKEN, record->suite->fleet.enabled);
    else if ((result->measured = !bench_case->blocked && repeat_is_complete(bench_case)))
        case_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_HELD,
                                    bench_case->workload->builtin ? "ran to its end, with the right answers"
                                                                  : "ran to its end" });
    else if (bench_case->barred)
        case_claim(result, (Claim){ ABOUT_HEALTH, CLAIM_BROKEN, bench_case->barred->message,
                                    bench_case->barred->hint });
    else if (last && bench_case->blocked)
        blame_step(result, last, CLAIM_UNPROVEN, record->suite->fleet.enabled);
    else
        explain_unfinished(result, record, pool);
    (result->measured ? judge_gates : judge_gates_so_far)(result, record);
    if (result->measured)
        judge_expected(result, record);
    return result;
}

Result *judge_cases(const Record *record)
{
    Pool *pool = pool_new();
    Result *result = pool_alloc(pool, sizeof *result);
    *result = (Result){ .record = record,
                        .granted = grant_range_empty,
                        .claims = pool_array(pool),
                        .cases = pool_array(pool),
                        .warnings = pool_array(pool),
                        .sweeps = pool_array(pool),
                        .slowdowns = pool_array(pool),
                        .contrasts = pool_array(pool),
                        .peers = pool_array(pool),
                        .suspects = pool_array(pool),
                        .tags = json_keep(pool, json_copy(record->header.tags) ?: json_object()),
                        .pool = pool };
    EACH(const Case, bench_case, record->cases)
        g_ptr_array_add(result->cases, judge_case(bench_case, record, pool));
    EACH(const Step, step, record->steps)
        if (!step->bench_case->snapshot)
            add_grants(&result->granted, step);
    judge_revisions(result);
    judge_transport(result);
    judge_interference(result);
    judge_contrasts(result);
    judge_sweeps(result);
    return result;
}

void judge_conclude(Result *result)
{
    judge_score(result);
    judge_warn(result);
    judge_flags(result);
    judge_sweep_answers(result);
    judge_slowdown_answers(result);
    judge_divisors(result);
    judge_coverage(result);
    judge_expected_coverage(result);
    result->all_claims = pool_array(result->pool);
    EACH(Claim, claim, result->claims)
        g_ptr_array_add(result->all_claims, claim);
    EACH(const CaseResult, each, result->cases)
        EACH(Claim, claim, each->claims)
            if (!each->excused || claim->state <= CLAIM_HELD || claim->state == CLAIM_UNPROVEN)
                g_ptr_array_add(result->all_claims, claim);
    result->verdict = claims_verdict(result->all_claims, NULL);
}
