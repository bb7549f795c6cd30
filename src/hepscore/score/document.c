#include "hepscore/score/document.h"

#include "base/text.h"
#include "hepscore/config/python.h"
#include "hepscore/score/arithmetic.h"

#include <time.h>

char *hep_version(HepRelease release)
{
    return g_strconcat(hep_release_names[release], "+seatrial." SEATRIAL_VERSION, NULL);
}

static json_t *local_time(double date)
{
    char text[32];
    return json_string(ctime_r(&(time_t){ (time_t)date }, text) ? g_strchomp(text) : "");
}

static json_t *duration(double started, double ended)
{
    return json_integer((json_int_t)ended - (json_int_t)started);
}

/* NOW stands in for times that no journal has. */
static json_t *describe_run(const HepRun *run, double now)
{
    const Attempt *attempt = run->attempt;
    bool timed = attempt && attempt->started;
    double started = timed ? attempt->started : now, ended = timed ? attempt->ended : now;
    json_t *entry =
        json_pack("{so so so sO*}", "start_at", local_time(started), "end_at", local_time(ended), "duration",
                  duration(started, ended), "report", json_object_get(run->summary, "report"));
    if (run->error)
        json_object_set_new(entry, "error", json_text(run->error->message));
    if (run->error && attempt && attempt->exit_code >= 0)
        json_object_set_new(entry, "exit_code", json_integer(attempt->exit_code));
    return entry;
}

static void describe_workload(json_t *entry, const HepWorkloadScore *part, HepRelease release, double now)
{
    const json_t *first = NULL;
    EACH(const HepRun, run, part->runs) {
        g_autofree char *key = g_strdup_printf("run%ld", run->number);
        json_object_set_new(entry, key, describe_run(run, now));
        first = first ? first : run->summary;
    }
    json_object_set(entry, "app", json_object_get(first, "app"));
    json_object_set(entry, "run_info", json_object_get(first, "run_info"));
    if (part->error)
        return;
    json_object_del(entry, "ref_scores");
    if (release != HEP_PRE_1 && !json_object_get(entry, "weight"))
        json_object_set_new(entry, "weight", json_real(1));
}

static json_t *describe_environment(const HepConfig *config, const HepRunDetails *run)
{
    const HepHost *host = run->host;
    g_autofree char *key =
        g_strconcat(config->release == HEP_PRE_1 ? config->engine : host->implementation, "_version", NULL);
    if (config->release == HEP_PRE_1)
        return json_pack("{so so so}", "system", json_text(host->system), "date", local_time(run->started),
                         key, json_text(host->version_line));
    bool newest = config->release == HEP_2_0;
    return json_pack("{so so so so so* so so*}", "system", json_text(host->system), "arch",
                     json_text(host->arch), "start_at", local_time(run->started), key,
                     json_text(host->version_line + strcspn(host->version_line, G_CSET_DIGITS)),
                     "available_cores", newest ? json_integer(host->cores) : NULL, "end_at",
                     local_time(run->ended), "duration", newest ? duration(run->started, run->ended) : NULL);
}

static json_t *bound(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* The "seatrial" key, which has what hep-score's own file lacks. */
static json_t *describe_origin(const HepScore *score, const HepRunDetails *run)
{
    const Error *error = score->error && run->halt ? run->halt : score->error;
    json_t *origin = json_pack("{ss ss sb so so so sO}", "version", SEATRIAL_VERSION, "compat",
                               hep_release_names[score->config->release], "official", false, "score_low",
                               bound(score->score.low), "score_high", bound(score->score.high), "reason",
                               json_text(error ? error->message : NULL), "warnings", run->warnings);
    json_object_update(origin, run->extras);
    return origin;
}

char *hep_document(const HepScore *score, const HepRunDetails *circumstances, bool yaml)
{
    const HepConfig *config = score->config;
    json_auto_t *result = json_deep_copy(config->echo);
    json_t *values = json_object(), *app_info = json_object();
    EACH(const HepWorkloadScore, part, score->parts) {
        describe_workload(json_object_get(json_object_get(result, "benchmarks"), part->workload->name), part,
                          config->release, circumstances->ended);
        json_object_set(values, part->workload->name, part->values);
    }
    g_autofree char *version = hep_version(config->release);
    json_object_update(app_info, json_object_get(result, "app_info"));
    json_object_set_new(app_info, config->release == HEP_PRE_1 ? "hash" : "config_hash",
                        json_string(config->hash));
    json_object_set_new(app_info, "hepscore_ver", json_string(version));
    json_object_set_new(json_object_get(result, "settings"), "replay", json_boolean(circumstances->replay));

    double value = score->score.value;
    json_auto_t *added = json_pack("{so so so ss* so ss so* so}", "app_info", app_info, "environment",
                                   describe_environment(config, circumstances), "wl-scores", values, "error",
                                   score->failed ? score->failed->workload->name : NULL, "score",
                                   score->error ? json_integer(-1) : json_real(value), "status",
                                   score->error ? "failed" : "success", "score_per_core",
                                   config->release == HEP_PRE_1 && !score->error
                                       ? json_real(hep_round(value / circumstances->host->cpus, "%.3f"))
                                       : NULL,
                                   "seatrial", describe_origin(score, circumstances));
    json_object_update(result, added);
    if (!yaml)
        return json_format(result, STYLE_PYTHON);
    json_auto_t *root =
        json_pack("{sO}", config->release == HEP_2_0 ? "hepscore" : "hepscore_benchmark", result);
    return python_yaml_of_json(root);
}
