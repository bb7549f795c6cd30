/* The parts of result.json that several cases answer together. Cases are named by their place in "cases". */
#include "report/json.h"

#include "base/text.h"
#include "model/pairing.h"

#include <math.h>

static json_t *known_interval(Interval interval)
{
    return isnan(interval.value) ? json_null() : interval_json(interval);
}

static json_t *server_json(const Sweep *sweep, const SweepPoint *point)
{
    const ServerUse *use = &point->server;
    if (!sweep->server)
        return json_null();
    return json_pack("{so so so so so so}", "cpus_used", json_figure(use->cpus), "throttled_share",
                     json_figure(use->throttled), "memory_used", json_figure(use->memory), "client_cpus",
                     json_figure(use->client_cpus), "client_limit", json_text(point->client_limit), "enough",
                     point->enough == ENOUGH_UNKNOWN ? json_null()
                                                     : json_boolean(point->enough == ENOUGH_YES));
}

json_t *contrasts_json(const Result *result)
{
    json_t *contrasts = json_array();
    EACH(const Contrast, each, result->contrasts) {
        json_t *gate = each->gated
                           ? json_pack("{sf ss}", "threshold", result->record->suite->fail_on_regression,
                                       "verdict", verdict_name(each->gate))
                           : json_null();
        json_array_append_new(
            contrasts, json_pack("{si si so si so ss so}", "case", each->result->bench_case->index, "base",
                                 each->base->bench_case->index, "metric", json_text(each->metric->name),
                                 "rounds", (int)each->ratios->len, "ratio",
                                 isfinite(each->ratio.value) ? interval_json(each->ratio) : json_null(),
                                 "change", change_kind_name(each->kind), "gate", gate));
    }
    return contrasts;
}

static json_t *point_json(const Sweep *sweep, const SweepPoint *point)
{
    const Case *bench_case = point->result->bench_case;
    return json_pack("{si sO ss so so so so so so sb so}", "case", bench_case->index, "params",
                     bench_case->params, "outcome", case_outcome(point->result), "throughput",
                     known_interval(point->throughput), "speedup", known_interval(point->speedup),
                     "efficiency", json_figure(point->efficiency), "throttled", json_figure(point->throttled),
                     "of_best", known_interval(point->share), "disturbance", json_text(point->disturbance),
                     "contender", point->contender, "server", server_json(sweep, point));
}

static json_t *choice_json(const SweepPoint *point)
{
    return point ? json_pack("{si sO}", "case", point->result->bench_case->index, "params",
                             point->result->bench_case->params)
                 : json_null();
}

json_t *sweeps_json(const Result *result)
{
    static const char *const obstacles[] = {
        NULL,           "no_pass", "missing_point", "disturbed",    "too_short",
        "too_few_runs", "noise",   "client_bound",  "inconsistent", "threads_ignored"
    };
    json_t *sweeps = json_array();
    EACH(const Sweep, sweep, result->sweeps) {
        json_t *points = json_array();
        EACH(const SweepPoint, point, sweep->points)
            json_array_append_new(points, point_json(sweep, point));
        const SweepPoint *recommended = sweep_recommended(sweep);
        g_autofree char *unit = sweep_unit(sweep);
        json_array_append_new(
            sweeps, json_pack("{ss sO so so so sf so so so so so so so}", "workload", sweep->workload->name,
                              "params", sweep->fixed, "axes", json_words(words_end(sweep->axes)), "metric",
                              json_text(sweep->metric ? sweep->metric->name : NULL), "unit", json_text(unit),
                              "tolerance", suite_tolerance(result->record->suite), "points", points, "best",
                              choice_json(sweep->sizes ? sweep->top : sweep->answer), "recommended",
                              choice_json(recommended), "proven", choice_json(recommended), "resources",
                              recommended ? sweep_resources(sweep) : json_null(), "obstacle",
                              json_text(obstacles[sweep->obstacle]), "server",
                              json_text(sweep->server ? sweep->server->name : NULL)));
    }
    return sweeps;
}

json_t *interference_json(const Result *result)
{
    json_t *cells = json_array();
    EACH(const Slowdown, each, result->slowdowns) {
        json_t *neighbours = json_array();
        EACH(const Workload, neighbour, each->together->bench_case->neighbours)
            json_array_append_new(neighbours, json_string(neighbour->name));
        json_array_append_new(
            cells,
            json_pack("{ss so si si so so so so ss}", "victim", each->alone->bench_case->workload->name,
                      "neighbours", neighbours, "alone", each->alone->bench_case->index, "case",
                      each->together->bench_case->index, "metric", json_text(each->metric), "slowdown",
                      known_interval(each->factor), "overlap", json_figure(each->overlap), "tolerable",
                      each->kind == SLOWDOWN_TOLERABLE ? json_true()
                      : each->kind == SLOWDOWN_HARMFUL ? json_false()
                                                       : json_null(),
                      "answer", slowdown_kind_names[each->kind]));
    }
    return cells;
}
