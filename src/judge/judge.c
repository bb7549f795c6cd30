#include "judge/judge.h"

#include "base/quantity.h"
#include "judge/flags.h"
#include "judge/power.h"
#include "judge/score.h"
#include "judge/series.h"
#include "judge/studies.h"
#include "judge/warnings.h"
#include "model/shortfall.h"

#include <math.h>

/* Holds METRIC, or its samples from one GPU, to one side of its gate. SIGN is 1 for min and -1 for max. */
static void judge_bound(CaseResult *result, MetricResult *metric, const GpuSeries *gpu, int sign, Pool *pool)
{
    double bound = sign > 0 ? metric->declared->min : metric->declared->max;
    if (isnan(bound))
        return;
    Interval i = gpu ? gpu->interval : metric->interval;
    double low = isnan(i.low) ? i.value : i.low, high = isnan(i.high) ? i.value : i.high;
    double worst = sign > 0 ? low : high, best = sign > 0 ? high : low;
    const char *gate = pool_printf(pool, "its %s of %s", sign > 0 ? "min" : "max", number_exact(bound).text);
    const char *found = pool_printf(pool, "%s%s%s is %s%s%s", metric->name, gpu ? " of " : "",
                                    gpu ? gpu->uuid : "", number_rounded(i.value, 4).text,
                                    metric->unit ? " " : "", metric->unit ? metric->unit : "");
    Verdict verdict = sign * worst >= sign * bound ? VERDICT_PASS
                      : sign * best < sign * bound ? VERDICT_FAIL
                                                   : VERDICT_INCONCLUSIVE;
    metric->gated = true;
    metric->gate = MAX(metric->gate, verdict);
    if (verdict == VERDICT_FAIL)
        case_claim(result, (Claim){ ABOUT_GATE, CLAIM_BROKEN,
                                    pool_printf(pool, "%s, %s %s", found, sign > 0 ? "below" : "above", gate),
                                    "find what holds the machine back, or revise the gate" });
    else if (verdict == VERDICT_INCONCLUSIVE)
        case_claim(result,
                   (Claim){ ABOUT_GATE, CLAIM_UNDECIDED,
                            pool_printf(pool, "%s, but its interval (%s to %s) straddles %s", found,
                                        number_rounded(low, 4).text, number_rounded(high, 4).text, gate),
                            "run it more often, with --runs or a finer precision, or on a quieter machine" });
}

static void judge_gates(CaseResult *result, Pool *pool)
{
    case_claim(result, (Claim){ ABOUT_COMPLETION, CLAIM_HELD, "ran to its end" });
    EACH(MetricResult, metric, result->metrics) {
        if (!metric->declared)
            continue;
        if (metric->samples->len < result->bench_case->runs ||
            (metric->declared->reference && !(metric->interval.value > 0))) {
            result->measured = false;
            case_claim(result,
                       (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                                pool_printf(pool, "some runs have no usable value of %s", metric->name) });
            continue;
        }
        /* A gate on several copies is on their sum. A single copy may have had another GPU in each run, and
         * then each of those must meet it. */
        for (int sign = 1; sign >= -1; sign -= 2) {
            if (metric->copy_count == 0)
                EACH(const GpuSeries, gpu, metric->gpus)
                    judge_bound(result, metric, gpu, sign, pool);
            judge_bound(result, metric, NULL, sign, pool);
        }
    }
}

static void blame_last_step(CaseResult *result, Verdict verdict, Pool *pool)
{
    const Case *bench_case = result->bench_case;
    const Step *step = bench_case->steps->pdata[bench_case->steps->len - 1];
    const Attempt *cause = result->evidence = step->cause;
    const char *reason = cause && cause->reason ? cause->reason : outcome_names[step->outcome];
    if (cause && cause->beside)
        reason = pool_printf(pool, "'%s', which runs beside it: %s", cause->beside, reason);
    else if (cause && !workload_has_ranks(bench_case->workload) && step->attempts->len > 1 &&
             !((Attempt *)step->attempts->pdata[1])->beside)
        reason = pool_printf(pool, "copy %d: %s", cause->copy, reason);
    const char *gpu = cause ? attempt_gpu(bench_case, cause) : NULL;
    if (verdict == VERDICT_FAIL && gpu && !strstr(reason, gpu))
        reason = pool_printf(pool, "%s (on %s)", reason, gpu);
    if (verdict == VERDICT_FAIL)
        reason =
            pool_printf(pool, "attempt %ld%s%s: %s", step->number + 1, step->warmup ? " (a warm-up)" : "",
                        bench_case->failures > 1 ? ", the last retry" : "", reason);
    case_claim(result, (Claim){ ABOUT_COMPLETION, verdict == VERDICT_FAIL ? CLAIM_BROKEN : CLAIM_UNPROVEN,
                                reason, cause ? cause->hint : NULL });
}

static void explain_unfinished(CaseResult *result, const Record *record, Pool *pool)
{
    if (record->halt.message)
        case_claim(result,
                   (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN, record->halt.message, record->halt.hint });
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
    if (case_out_of_retries(bench_case))
        blame_last_step(result, VERDICT_FAIL, pool);
    else if (bench_case->barred)
        case_claim(result, (Claim){ ABOUT_HEALTH, CLAIM_BROKEN, bench_case->barred->message,
                                    bench_case->barred->hint });
    else if (bench_case->blocked)
        blame_last_step(result, VERDICT_NOT_JUDGED, pool);
    else if (!(result->measured = series_complete(bench_case)))
        explain_unfinished(result, record, pool);
    else
        judge_gates(result, pool);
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
                        .peers = pool_array(pool),
                        .suspects = pool_array(pool),
                        .pool = pool };
    EACH(const Case, bench_case, record->cases)
        g_ptr_array_add(result->cases, judge_case(bench_case, record, pool));
    EACH(const Step, step, record->steps)
        add_grants(&result->granted, step);
    judge_interference(result);
    judge_sweeps(result);
    return result;
}

void judge_conclude(Result *result)
{
    g_autoptr(GPtrArray) claims = g_ptr_array_new();
    EACH(Claim, claim, result->claims)
        g_ptr_array_add(claims, claim);
    EACH(const CaseResult, each, result->cases)
        EACH(Claim, claim, each->claims)
            g_ptr_array_add(claims, claim);
    result->verdict = claims_verdict(claims, NULL);
    judge_score(result);
    judge_warn(result);
    judge_flags(result);
    judge_power(result);
}
