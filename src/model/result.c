#include "model/result.h"

#include "base/text.h"

#include <math.h>

const Interval interval_unknown = { NAN, NAN, NAN };

const char *const flag_names[FLAG_KIND_COUNT] = {
    [FLAG_STEAL] = "steal",
    [FLAG_OTHER_LOAD] = "other_load",
    [FLAG_THROTTLED] = "throttled",
    [FLAG_MEMORY_PRESSURE] = "memory_pressure",
    [FLAG_GPU_BUSY] = "gpu_busy",
    [FLAG_GPU_IDLE] = "gpu_idle",
    [FLAG_GPU_SLOWDOWN] = "gpu_slowdown",
    [FLAG_ECC] = "ecc",
    [FLAG_SHORTFALL] = "shortfall",
    [FLAG_GPU_UNWATCHED] = "gpu_unwatched",
};

void result_free(Result *result)
{
    if (result)
        pool_free(result->pool);
}

void result_warn(Result *result, WarningCause cause, const char *format, ...)
{
    Warning *warning = pool_alloc(result->pool, sizeof *warning);
    *warning = (Warning){ cause, pool_keep(result->pool, FORMAT_ARGUMENTS(format), g_free), format };
    g_ptr_array_add(result->warnings, warning);
}

void result_claim(Result *result, Claim claim)
{
    claims_add(result->claims, result->pool, claim);
}

void case_claim(CaseResult *result, Claim claim)
{
    const Claim *decisive;
    claims_add(result->claims, result->pool, claim);
    result->verdict = claims_verdict(result->claims, &decisive);
    result->reason = decisive ? decisive->text : NULL;
    result->hint = decisive ? decisive->hint : NULL;
}

const MetricResult *case_metric(const CaseResult *result, const char *name)
{
    EACH(const MetricResult, metric, result->metrics)
        if (text_is(metric->name, name))
            return metric;
    return NULL;
}

const MetricResult *case_main_metric(const CaseResult *result)
{
    EACH(const MetricResult, metric, result->metrics)
        if (metric->primary)
            return metric;
    return NULL;
}

const char *case_outcome(const CaseResult *result)
{
    return result->evidence   ? outcome_names[result->evidence->outcome]
           : result->measured ? outcome_names[OUTCOME_OK]
                              : verdict_name(result->verdict);
}

Interval metric_ratio(const MetricResult *metric)
{
    double reference = metric->declared->reference;
    Interval i = metric->interval;
    if (metric->better == BETTER_LOWER)
        return (Interval){ reference / i.value, reference / i.high, reference / i.low };
    return (Interval){ i.value / reference, i.low / reference, i.high / reference };
}

json_t *interval_json(Interval interval)
{
    return json_pack("{so so so}", "value", json_figure(interval.value), "low", json_figure(interval.low),
                     "high", json_figure(interval.high));
}

bool interval_is_vague(Interval interval)
{
    enum { WIDEST = 10 };
    return interval.low > 0    ? interval.high > WIDEST * interval.low
           : interval.high < 0 ? interval.low < WIDEST * interval.high
                               : interval.high - interval.low > WIDEST * fabs(interval.value);
}

bool metric_has_floor(const MetricResult *metric)
{
    EACH(const PartSeries, part, metric->parts)
        if (!part->expectation.basis)
            return false;
    return metric->expectation.basis;
}

const Peers *metric_peers_of(const MetricResult *metric, const PartSeries *part)
{
    return part && part->peers && !isnan(part->peers->limit) ? part->peers : metric->peers;
}

const char *metric_floor_text(const MetricResult *metric, Pool *pool)
{
    return pool_printf(pool, "the %s of %s", metric->better == BETTER_LOWER ? "ceiling" : "floor",
                       metric->expectation.basis);
}

json_t *divisor_json(Divisor divisor)
{
    return json_pack("{so so so}", "value", isnan(divisor.value) ? json_null() : json_figure(divisor.value),
                     "basis", json_text(divisor.basis), "reason", json_text(divisor.reason));
}

json_t *quotients_json(double score, Divisor cores, Divisor watts)
{
    double per_core = score / cores.value, per_watt = score / watts.value;
    return json_pack("{so so so so}", "score_per_core",
                     isfinite(per_core) ? json_real(per_core) : json_null(), "score_per_watt",
                     isfinite(per_watt) ? json_real(per_watt) : json_null(), "cores", divisor_json(cores),
                     "watts", divisor_json(watts));
}
