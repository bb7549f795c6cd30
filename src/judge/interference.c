/* Noisy neighbours: how much slower each workload is beside others than alone. docs/neighbours.md has the
 * rules. */
#include "base/quantity.h"
#include "base/text.h"
#include "judge/disturbance.h"
#include "judge/ratios.h"
#include "judge/series.h"
#include "judge/stats.h"
#include "judge/studies.h"

#include <math.h>

#define LEAST_OVERLAP 0.95

/* The share of VICTIM's time in which NEIGHBOUR ran. Both times are from the clock of their one node. */
static double shared_time(const Attempt *victim, const Attempt *neighbour)
{
    double common = fmin(victim->ended, neighbour->ended) - fmax(victim->started, neighbour->started);
    if (!(common > 0))
        return 0;
    double paused = fmax(0, neighbour->paused) / (neighbour->ended - neighbour->started);
    return fmin(1, common / (victim->ended - victim->started)) * fmax(0, 1 - paused);
}

/* The smallest share of its time that any measured copy, in any run, spent beside any one neighbour. */
static double least_overlap(const Case *bench_case)
{
    double least = NAN;
    EACH(const Step, step, bench_case->steps) {
        if (!step_counts(step))
            continue;
        EACH(const Attempt, victim, step->attempts)
            EACH(const Attempt, other, step->attempts)
                if (!victim->beside && other->beside)
                    least = fmin(least, shared_time(victim, other));
    }
    return least;
}

static void judge_slowdown(Slowdown *slowdown, CaseResult *together, Pool *pool)
{
    const MetricResult *alone =
        slowdown->alone && slowdown->alone->measured ? case_main_metric(slowdown->alone) : NULL;
    const MetricResult *beside = alone ? case_metric(together, alone->name) : NULL;
    if (!together->measured)
        return;
    if (!(slowdown->overlap >= LEAST_OVERLAP)) {
        case_claim(
            together,
            (Claim){ ABOUT_COMPLETION, CLAIM_UNPROVEN,
                     pool_printf(pool, "its neighbours ran for only %.0f%% of its time, and %.0f%% is needed",
                                 floor(100 * slowdown->overlap), 100 * LEAST_OVERLAP),
                     "make each run of this workload and of its neighbours longer: a second or more" });
    } else if (beside && alone->interval.value > 0 && beside->interval.value > 0) {
        slowdown->metric = alone->name;
        slowdown->factor = alone->better == BETTER_HIGHER
                               ? ratios_between(slowdown->alone, together, alone->name, 0.05)
                               : ratios_between(together, slowdown->alone, alone->name, 0.05);
    }
}

void judge_interference(Result *result)
{
    const CaseResult *alone = NULL; /* the plan puts a workload's case alone before those with neighbours */
    EACH(CaseResult, each, result->cases) {
        if (!each->bench_case->neighbours) {
            alone = each;
            continue;
        }
        Slowdown *slowdown = pool_alloc(result->pool, sizeof *slowdown);
        *slowdown =
            (Slowdown){ alone, each, .factor = interval_unknown, .overlap = least_overlap(each->bench_case) };
        judge_slowdown(slowdown, each, result->pool);
        if (alone)
            g_ptr_array_add(result->slowdowns, slowdown);
    }
}

/* With a single run of each case the interval has no bounds, and the slowdown is undecided. */
static SlowdownKind kind_of(Interval factor, double tolerance)
{
    return isnan(factor.value)            ? SLOWDOWN_UNMEASURED
           : factor.high <= 1 + tolerance ? SLOWDOWN_TOLERABLE
           : factor.low > 1 + tolerance   ? SLOWDOWN_HARMFUL
                                          : SLOWDOWN_UNDECIDED;
}

void judge_slowdown_answers(Result *result)
{
    EACH(Slowdown, each, result->slowdowns) {
        each->kind = kind_of(each->factor, suite_tolerance(result->record->suite));
        /* A victim that was disturbed even when it ran alone has less speed to lose, which can hide a
         * slowdown. */
        if (each->kind == SLOWDOWN_TOLERABLE && (each->disturbance = case_disturbance(each->alone)))
            each->kind = SLOWDOWN_UNDECIDED;
        else if (each->kind == SLOWDOWN_UNDECIDED)
            each->more_runs = stats_runs_to_settle(each->factor, each->together->bench_case->runs,
                                                   1 + suite_tolerance(result->record->suite));
    }
}
