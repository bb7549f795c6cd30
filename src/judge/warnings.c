/* What a reader should know before trusting the figures, though it changes no verdict. */
#include "judge/warnings.h"
#include "base/quantity.h"
#include "base/text.h"
#include "judge/series.h"
#include "judge/stats.h"

#include <math.h>

#define NOISY 0.05       /* standard deviation over mean */
#define LEAST_DRIFT 0.02 /* from first to last sample */

static void warn_of_series(Result *result, const Case *bench_case, const MetricResult *metric)
{
    size_t n = metric->samples->len;
    double drift = stats_drift(samples_of(metric), n), variation = stats_variation(samples_of(metric), n);
    double wanted = bench_case->pairing ? 0 : bench_case->workload->policy.repeat.precision,
           reached = interval_precision(metric->interval);
    if (fabs(drift) >= LEAST_DRIFT)
        result_warn(result, WARN_DRIFT,
                    "%s: %s drifts %s by %s%% over its %zu runs; add warm-ups, or look at cooling",
                    bench_case->label, metric->name, drift > 0 ? "up" : "down",
                    number_rounded(100 * fabs(drift), 2).text, n);
    else if (variation > NOISY)
        result_warn(
            result, WARN_NOISE,
            "%s: %s is noisy, varying by %s%% between runs; look for other load, or make each run longer",
            bench_case->label, metric->name, number_rounded(100 * variation, 2).text);
    if (wanted && reached > wanted && metric_is_vague(metric, metric->interval))
        result_warn(result, WARN_IMPRECISE,
                    "%s: %s has too few runs for any precision, in the %zu that max and budget allow",
                    bench_case->label, metric->name, n);
    else if (wanted && reached > wanted)
        result_warn(result, WARN_IMPRECISE,
                    "%s: %s reached a precision of %s%%, not %s%%, in the %zu runs that max and budget allow",
                    bench_case->label, metric->name, number_rounded(100 * reached, 2).text,
                    number_rounded(100 * wanted, 2).text, n);
}

/* What must stay the same for a run's samples to belong together, under its path in the journal. */
static json_t *lasting_facts(const RunnerStart *start)
{
    const HostFacts *host = &start->host;
    return json_pack("{so so so so so}", "version", json_text(start->version), "host.hostname",
                     json_text(host->hostname), "host.kernel", json_text(host->kernel), "host.cpu.model",
                     json_text(host->cpu_model), "host.usable_cpus", json_figure(host->usable_cpus));
}

static void warn_of_changes(Result *result)
{
    json_auto_t *first = lasting_facts(&result->record->header.start);
    const char *key;
    json_t *value;
    json_object_foreach(first, key, value)
        EACH(const RunnerStart, resume, result->record->resumes) {
            json_auto_t *later = lasting_facts(resume);
            if (json_equal(value, json_object_get(later, key)))
                continue;
            g_autofree char *before = json_format(value, STYLE_COMPACT),
                            *after = json_format(json_object_get(later, key), STYLE_COMPACT);
            result_warn(
                result, WARN_RESUMED,
                "the run was resumed with %s %s in place of %s, so its samples may not belong together", key,
                after, before);
            break;
        }
}

void judge_warn(Result *result)
{
    EACH(const RunFinding, each, result->record->findings)
        if (each->finding.health == HEALTH_WARN)
            result_warn(result, WARN_CHECK + each->finding.layer, "%s", each->finding.message);
    if (result->scored && result->record->header.partial)
        result_warn(result, WARN_PARTIAL,
                    "--only left workloads out, so the score is not comparable with the whole suite's");
    const char *workload;
    json_t *hidden;
    json_object_foreach(result->record->header.piped, workload, hidden)
        result_warn(result, WARN_PIPE, "%s: " PIPE_HIDES_FAILURE, workload,
                    json_string_value(hidden) ?: "it");
    if (result->record->header.unread)
        result_warn(result, WARN_UNREAD, ENGINE_IGNORES, result->record->suite->engine.type,
                    result->record->header.unread);
    long added = result->record->added_runs;
    if (added)
        result_warn(
            result, WARN_AFTERWARDS,
            "%ld run%s added to each case afterwards; to add runs until a gate passes would prove nothing",
            added, added == 1 ? " was" : "s were");
    warn_of_changes(result);
    EACH(const CaseResult, each, result->cases) {
        if (!each->measured)
            continue;
        if (each->bench_case->failures)
            result_warn(result, WARN_RETRIED, "%s: %ld failed attempt%s retried", each->bench_case->label,
                        each->bench_case->failures, each->bench_case->failures == 1 ? " was" : "s were");
        EACH(const MetricResult, metric, each->metrics)
            /* drift and noise cancel in a paired ratio */
            if (metric->primary && (!each->bench_case->pairing || metric->gated))
                warn_of_series(result, each->bench_case, metric);
    }
}
