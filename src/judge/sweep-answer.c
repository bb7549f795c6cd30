/* What a sweep's runs prove: the smallest size that is enough, a winner, or nothing. docs/sweeps.md has the
 * rules. */
#include "base/text.h"
#include "judge/cores.h"
#include "judge/disturbance.h"
#include "judge/server-answer.h"
#include "judge/server-use.h"
#include "judge/stats.h"
#include "judge/studies.h"

#include <math.h>

#define CHANCE_OF_A_FALSE_WINNER 0.01

/* Whether the answer must be compared with this point. That includes a point that may yet pass its gates. */
static bool is_rival(const SweepPoint *point)
{
    return point->result->verdict <= VERDICT_INCONCLUSIVE && !isnan(point->throughput.value);
}

static bool was_tried(const SweepPoint *point)
{
    return !point->result->bench_case->blocked && !point->result->bench_case->barred;
}

/* Whether the point might be the best, but cannot be ranked. It is unfinished, or lacks its figure, or has a
 * cost of 0, which gives no throughput. */
static bool is_unranked(const Sweep *sweep, const SweepPoint *point)
{
    if (is_rival(point) || !was_tried(point) || point->result->verdict == VERDICT_FAIL)
        return false;
    const MetricResult *metric = sweep->metric ? case_metric(point->result, sweep->metric->name) : NULL;
    return point->result->verdict == VERDICT_NOT_JUDGED || !metric || metric->better == BETTER_LOWER ||
           !sweep->top;
}

static bool refuse(Sweep *sweep, SweepObstacle obstacle, const SweepPoint *culprit)
{
    sweep->obstacle = obstacle;
    sweep->culprit = culprit;
    return false;
}

/* A disturbed point prevents an answer. The exception is a figure that is the same in every run, such as a
 * file's size, since load cannot have moved it. A sweep of sizes has no such exception, because it asks about
 * speed. */
static bool can_be_ranked(Sweep *sweep)
{
    guint rivals = 0;
    EACH(const SweepPoint, point, sweep->points) {
        if (is_unranked(sweep, point))
            return refuse(sweep, SWEEP_MISSING_POINT, point);
        rivals += is_rival(point);
    }
    if (!sweep->top)
        return refuse(sweep, SWEEP_NO_PASS, NULL);
    EACH(const SweepPoint, point, sweep->points) {
        bool exact = !sweep->sizes && point->throughput.low == point->throughput.high;
        if (rivals > 1 && is_rival(point) && point->disturbance && !exact)
            return refuse(sweep, SWEEP_DISTURBED, point);
    }
    /* Where the load generator is at its limit, the curve levels off whatever the server could do. */
    return !sweep->top->client_limit || refuse(sweep, SWEEP_CLIENT_BOUND, sweep->top);
}

/* Sets how many more runs would settle the sweep. LEAST is the share of the best that a contender must reach.
 * To find a winner, every contender must be settled. Among sizes, settling any one of them is worth the
 * runs. */
static void count_more_runs(Sweep *sweep, double least)
{
    EACH(const SweepPoint, point, sweep->points) {
        if (!point->contender || point == sweep->top)
            continue;
        long more = stats_runs_to_settle(point->share, point->result->bench_case->runs, least);
        if (!more && !sweep->sizes) {
            sweep->more_runs = 0;
            return;
        }
        sweep->more_runs = MAX(sweep->more_runs, more);
    }
}

static void blame_noise(Sweep *sweep)
{
    EACH(const SweepPoint, point, sweep->points)
        if (point->contender && (isnan(point->throughput.low) || interval_is_vague(point->throughput))) {
            refuse(sweep, SWEEP_TOO_FEW_RUNS, point);
            return;
        }
    refuse(sweep, SWEEP_NOISE, NULL);
}

/* A point wins only if it is significantly ahead of every other. */
static void choose_winner(Sweep *sweep)
{
    guint contenders = 0;
    EACH(SweepPoint, point, sweep->points) {
        point->contender =
            is_rival(point) && !(sweep_ratio(sweep, point, sweep->top, CHANCE_OF_A_FALSE_WINNER).high < 1);
        contenders += point->contender;
    }
    count_more_runs(sweep, 1);
    if (contenders == 1)
        sweep->answer = sweep->top;
    else
        blame_noise(sweep);
}

/* Noise may have put the wrong point on top, so POINT is compared with every rival. */
static bool is_proven_enough(const Sweep *sweep, const SweepPoint *point, double least)
{
    if (point->result->verdict != VERDICT_PASS || !(point->share.low >= least))
        return false;
    EACH(const SweepPoint, rival, sweep->points)
        if (rival != point && is_rival(rival) && !(sweep_ratio(sweep, point, rival, 0.05).low >= least))
            return false;
    return true;
}

/* Unless a larger size was measured too, nothing shows that the speed has stopped rising at CHOICE. That is
 * accepted only if no larger size could be started, and CHOICE was not the only size that was tried. */
static bool has_levelled_off(Sweep *sweep, const SweepPoint *choice)
{
    const SweepPoint *failed = NULL, *untried = NULL;
    bool larger = false;
    guint tried = 0;
    EACH(const SweepPoint, point, sweep->points) {
        if (larger && point->result->measured)
            return true;
        if (larger && was_tried(point))
            failed = failed ?: point;
        else if (larger)
            untried = untried ?: point;
        larger |= point == choice;
        tried += was_tried(point);
    }
    const SweepPoint *missing = failed ?: tried == 1 ? untried : NULL;
    return !missing || refuse(sweep, SWEEP_MISSING_POINT, missing);
}

/* The kernel enforces a quota over periods of 100 ms, so a run of about that length is hardly slowed by
 * it. */
static bool ran_long_enough(Sweep *sweep, const SweepPoint *choice)
{
    if (sweep->server)
        return !server_outran_quota(sweep, choice) || refuse(sweep, SWEEP_TOO_SHORT, choice);
    const MetricResult *wall = case_metric(choice->result, sweep->metric->name),
                       *cpu = case_metric(choice->result, usage_metrics[USAGE_CPU_TIME].name);
    double quota = choice->resources.cpus * (double)choice->copies;
    bool outran = text_is(wall->name, usage_metrics[USAGE_WALL_TIME].name) && cpu && quota &&
                  cpu->interval.value > MOST_OVER_QUOTA * quota * wall->interval.value;
    bool chose_quota = json_array_size(json_object_get(sweep->workload->matrix, "cpus")) > 1;
    return !(outran && chose_quota) || refuse(sweep, SWEEP_TOO_SHORT, choice);
}

static void choose_size(Sweep *sweep, double tolerance)
{
    double least = (1 - tolerance) * (1 - 1e-12);
    const SweepPoint *choice = NULL;
    EACH(SweepPoint, point, sweep->points) {
        point->contender = is_rival(point) && !(point->share.high < least);
        if (!choice && is_proven_enough(sweep, point, least))
            choice = point;
    }
    count_more_runs(sweep, least);
    if (!choice)
        blame_noise(sweep);
    else if (has_levelled_off(sweep, choice) && ran_long_enough(sweep, choice))
        sweep->answer = choice;
}

/* A program that takes every CPU whatever it is told would seem to need only one. */
static bool obeys_threads(Sweep *sweep)
{
    EACH(const SweepPoint, point, sweep_scans_threads(sweep) ? sweep->points : NULL) {
        long threads = workload_threads(sweep->workload, point->result->bench_case->params);
        guint nodes = point->result->bench_case->team->len;
        if (case_busy_beyond(point->result, (double)(threads * point->copies * nodes)))
            return refuse(sweep, SWEEP_THREADS_IGNORED, point);
    }
    return true;
}

void judge_sweep_answers(Result *result)
{
    EACH(Sweep, sweep, result->sweeps) {
        EACH(SweepPoint, point, sweep->points)
            point->disturbance = case_disturbance(point->result);
        if (sweep->by_gates)
            server_answer(result, sweep);
        if (sweep->by_gates || !obeys_threads(sweep) || !can_be_ranked(sweep))
            continue;
        if (sweep->sizes)
            choose_size(sweep, suite_tolerance(result->record->suite));
        else
            choose_winner(sweep);
    }
}
