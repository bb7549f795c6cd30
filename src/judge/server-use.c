#include "judge/server-use.h"

#include "base/quantity.h"
#include "base/text.h"
#include "judge/stats.h"

#include <math.h>

#define THROTTLED 0.05 /* of the time */
#define MOST_OF_QUOTA 0.7
#define SATURATED 0.9
#define ONE_THREAD_MOST 1.05 /* CPUs; a client that uses more has several busy threads */
#define SHORT_RUN_S 1.0

const Attempt *server_attempt(const Step *step, const Workload *server)
{
    EACH(const Attempt, attempt, step->attempts)
        if (text_is(attempt->beside, server->name))
            return attempt;
    return NULL;
}

typedef enum {
    SERVER_CPUS,
    SERVER_CPU_SECONDS,
    SERVER_THROTTLED_SECONDS,
    SERVER_THROTTLED_SHARE,
    SERVER_MEMORY,
    CLIENT_CPUS, /* of its busiest copy, as are the next two */
    CLIENT_SHARE_OF_GRANT,
    CLIENT_THROTTLED_SHARE,
    CLIENT_SECONDS,
    FIGURE_COUNT
} UseFigure;

/* A server idles from its client's end until it is stopped, which takes seconds on a cluster. That time is
 * left out, as far as the clocks of the two can be trusted. */
static void read_step(const Step *step, const Workload *server, double figures[FIGURE_COUNT])
{
    const Attempt *served = server_attempt(step, server);
    double ended = NAN;
    for (int i = 0; i < FIGURE_COUNT; i++)
        figures[i] = NAN;
    EACH(const Attempt, attempt, step->attempts) {
        const Telemetry *own = attempt->telemetry;
        if (attempt->beside || !own)
            continue;
        ended = fmax(ended, attempt->ended);
        figures[CLIENT_SECONDS] = fmax(figures[CLIENT_SECONDS], own->seconds);
        figures[CLIENT_CPUS] = fmax(figures[CLIENT_CPUS], own->cpus);
        figures[CLIENT_SHARE_OF_GRANT] =
            fmax(figures[CLIENT_SHARE_OF_GRANT], attempt->grant ? own->cpus / attempt->grant->cpus : NAN);
        figures[CLIENT_THROTTLED_SHARE] =
            fmax(figures[CLIENT_THROTTLED_SHARE], own->throttled / own->seconds);
    }
    const Telemetry *sensed = served ? served->telemetry : NULL;
    if (!sensed)
        return;
    double seconds = fmin(sensed->seconds, fmax(ended - served->started, figures[CLIENT_SECONDS]));
    figures[SERVER_CPU_SECONDS] = sensed->cpus * sensed->seconds;
    figures[SERVER_CPUS] = figures[SERVER_CPU_SECONDS] / seconds;
    figures[SERVER_THROTTLED_SECONDS] = sensed->throttled;
    /* The kernel adds up the time over the CPUs, so with several threads it can exceed the run's. */
    figures[SERVER_THROTTLED_SHARE] = sensed->throttled > seconds ? 1 : sensed->throttled / seconds;
    figures[SERVER_MEMORY] = sensed->memory_used;
}

/* Takes the medians over the measured runs or, if the case failed, the figures of the run that it failed
 * in. */
static void read_medians(const CaseResult *result, const Workload *server, double medians[FIGURE_COUNT])
{
    g_autoptr(Pool) pool = pool_new();
    GArray *series[FIGURE_COUNT];
    for (int i = 0; i < FIGURE_COUNT; i++)
        series[i] = pool_values(pool, sizeof(double));
    EACH(const Step, step, result->bench_case->steps) {
        if (result->evidence ? step->cause != result->evidence : !step_counts(step))
            continue;
        double figures[FIGURE_COUNT];
        read_step(step, server, figures);
        for (int i = 0; i < FIGURE_COUNT; i++)
            if (!isnan(figures[i]))
                g_array_append_val(series[i], figures[i]);
    }
    for (int i = 0; i < FIGURE_COUNT; i++)
        medians[i] = stats_interval(doubles_of(series[i]), series[i]->len).value;
}

bool server_was_throttled(const SweepPoint *point)
{
    double quota = point->resources.cpus;
    return quota && point->server.throttled >= THROTTLED && point->server.cpus >= MOST_OF_QUOTA * quota;
}

/* Describes how the client was the bottleneck, or returns NULL. Its number of threads is unknown, so a client
 * that keeps exactly one CPU busy is taken to have one thread. A client may also spin while it waits, so
 * being busy means nothing while the server is throttled. */
static const char *find_client_limit(const SweepPoint *point, const double medians[FIGURE_COUNT])
{
    Pool *pool = point->result->pool;
    double cpus = medians[CLIENT_CPUS];
    if (medians[CLIENT_THROTTLED_SHARE] >= THROTTLED)
        return pool_printf(pool, "its own CPU quota held it back %.0f%% of the time",
                           100 * fmin(1, medians[CLIENT_THROTTLED_SHARE]));
    if (server_was_throttled(point))
        return NULL;
    if (medians[CLIENT_SHARE_OF_GRANT] >= SATURATED)
        return pool_printf(pool, "it used %.0f%% of the CPUs that it had",
                           100 * fmin(1, medians[CLIENT_SHARE_OF_GRANT]));
    return cpus >= SATURATED && cpus <= ONE_THREAD_MOST
               ? pool_printf(pool, "it kept %.0f%% of one CPU busy, and one thread can do no more",
                             100 * fmin(1, cpus))
               : NULL;
}

void server_use_measure(SweepPoint *point, const Workload *server)
{
    double medians[FIGURE_COUNT];
    read_medians(point->result, server, medians);
    point->throttled = medians[SERVER_THROTTLED_SECONDS];
    point->server = (ServerUse){ .cpus = medians[SERVER_CPUS],
                                 .cpu_seconds = medians[SERVER_CPU_SECONDS],
                                 .throttled = medians[SERVER_THROTTLED_SHARE],
                                 .memory = point->resources.memory ? medians[SERVER_MEMORY] : NAN,
                                 .client_cpus = medians[CLIENT_CPUS] };
    point->client_limit = find_client_limit(point, medians);
}

/* The kernel enforces a quota over periods of 100 ms, so a load of about that length is hardly slowed by
 * it. */
bool server_outran_quota(const Sweep *sweep, const SweepPoint *point)
{
    const MetricResult *wall = case_metric(point->result, usage_metrics[USAGE_WALL_TIME].name);
    double seconds = wall ? wall->interval.value : NAN, quota = point->resources.cpus;
    bool chose_quota = json_array_size(json_object_get(sweep->server->matrix, "cpus")) > 1;
    return chose_quota && seconds < SHORT_RUN_S &&
           !(point->server.cpu_seconds <= MOST_OVER_QUOTA * quota * seconds);
}
