#include "readers/summary.h"

#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/text.h"
#include "gpu/devices.h"
#include "transport/transport.h"

#include <fcntl.h>
#include <glob.h>
#include <math.h>

#define SUMMARY_LIMIT (16 * MIB)
#define SHAPE "{\"run_info\": {}, \"app\": {}, \"report\": {\"wl-scores\": {\"NAME\": 1.5}}}"
enum { MOST_SCORES = 1000, LONGEST_FACT = 16384 };

/* The results directory may itself have characters that glob would act on. */
static void find_all(const AttemptOutput *output, glob_t *found)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *c = output->results; *c; c++)
        g_string_append_c(g_string_append(pattern, strchr("*?[\\", *c) ? "\\" : ""), *c);
    g_string_append_printf(pattern, "/%s", output->workload->summary);
    if (!text_is(output->workload->summary, "none"))
        glob(pattern->str, 0, NULL, found);
}

bool summary_exists(const AttemptOutput *output)
{
    g_autofree char *path = summary_find(output, NULL);
    return path;
}

static char *list_directory(const char *path)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    json_auto_t *names = json_object();
    for (const char *name; dir && json_object_size(names) < 20 && (name = g_dir_read_name(dir));)
        if (*name != '.')
            json_object_set_new(names, name, json_null());
    return json_object_size(names) ? json_list_keys(names) : g_strdup("nothing");
}

char *summary_find(const AttemptOutput *output, Error **err)
{
    glob_t found = { 0 };
    find_all(output, &found);
    char *path = found.gl_pathc == 1 ? g_strdup(found.gl_pathv[0]) : NULL;
    if (!path && err) {
        g_autofree char *there = list_directory(output->results);
        error_set(err, "expected a summary at %s/%s, found %s; that directory has %s", output->results,
                  output->workload->summary, found.gl_pathc ? "several" : "none", there);
        error_hint(err, "have the workload write it into $SEATRIAL_RESULTS, name the file with 'summary', or "
                        "give each metric a 'match'");
    }
    globfree(&found);
    return path;
}

json_t *summary_read(const char *path, Error **err)
{
    auto_fd int fd = file_open_regular(path, O_RDONLY, err);
    json_t *summary = fd < 0 ? NULL : json_read_file(path, SUMMARY_LIMIT, err);
    if (!summary)
        error_hint(err, "a summary is a file like " SHAPE);
    return summary;
}

static bool expected(const char *what, const char *key, const json_t *found, const json_t *parent,
                     Position at, Problems *problems)
{
    g_autofree char *shown = json_describe(found), *keys = json_list_keys(parent),
                    *name = text_excerpt(key, 140);
    if (found || !json_is_object(parent))
        problems_add(problems, at, "%s: expected %s, found %s", name, what, shown);
    else
        problems_add(problems, at, "%s: expected %s, found nothing (present: %s)", name, what, keys);
    return problems_hint(problems, "a summary looks like " SHAPE);
}

/* The number at NAME in PARENT, whose own path is PREFIX. NaN after reporting why there is none. */
static double number_in(const json_t *parent, const char *prefix, const char *name, Position at,
                        Problems *problems)
{
    const json_t *value = json_object_get(parent, name);
    g_autofree char *key = g_strconcat(prefix, *prefix ? "." : "", name, NULL);
    if (!json_is_number(value))
        expected("a finite number", key, value, parent, at, problems);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Returns the scores, if the summary has that much of its shape. */
static json_t *find_scores(const json_t *summary, bool flat, Position at, Problems *problems)
{
    if (!json_is_object(summary)) {
        expected("an object", "the top level", summary, NULL, at, problems);
        return NULL;
    }
    for (const char *const *key = WORDS("run_info", "app"); *key; key++)
        if (json_at(summary, *key) && !json_is_object(json_at(summary, *key)))
            expected("an object", *key, json_at(summary, *key), summary, at, problems);
    const json_t *report = flat ? summary : json_at(summary, "report");
    json_t *scores = json_at(report, "wl-scores");
    if (!json_is_object(report)) {
        expected("an object", "report", report, summary, at, problems);
        if (json_at(summary, "wl-scores"))
            problems_hint(
                problems,
                "this is the flat layout of old HEP workloads: nest it, or set reader: flat-summary");
        return NULL;
    }
    if (json_object_size(scores) > 0 && json_object_size(scores) <= MOST_SCORES)
        return scores;
    expected(json_object_size(scores) ? "at most 1000 scores" : "an object with at least one score",
             flat ? "wl-scores" : "report.wl-scores", scores, report, at, problems);
    return NULL;
}

void summary_check(const json_t *summary, const char *name, Problems *problems)
{
    Position at = { .file = name };
    const char *key;
    json_t *value, *scores = find_scores(summary, false, at, problems);
    json_object_foreach(scores, key, value)
        number_in(scores, "report.wl-scores", key, at, problems);
    if (scores && (!json_at(summary, "run_info") || !json_at(summary, "app"))) {
        problems_warn(problems, at, "it lacks run_info or app, which hep-score insists on");
        problems_hint(problems, "add them, if only as {}");
    }
}

bool summary_check_gpu(const json_t *summary, Error **err)
{
    if (g_ascii_strcasecmp(json_text_at(summary, "app.type") ?: "", "cpu") != 0)
        return true;
    error_set(err, "app.type: expected a GPU, since one was asked for, found \"cpu\"");
    return error_hint(err, "tell the workload which device to use, and check that the GPU's runtime is "
                           "installed where it runs");
}

static double declared_value(const Metric *metric, const json_t *summary, const json_t *scores,
                             const char *prefix, Position at, Problems *problems)
{
    if (!metric->key)
        return number_in(scores, prefix, metric->name, at, problems);
    const char *dot = strrchr(metric->key, '.');
    g_autofree char *parent = g_strndup(metric->key, dot ? (size_t)(dot - metric->key) : 0);
    return number_in(dot ? json_at(summary, parent) : summary, parent, dot ? dot + 1 : metric->key, at,
                     problems);
}

/* Facts go into every journal line of the case, so a workload must not be able to bloat them. */
static void keep_fact(json_t **fact, json_t *value)
{
    g_autofree char *text = json_format(value, STYLE_COMPACT);
    if (!value || strlen(text) > LONGEST_FACT)
        return;
    json_decref(*fact);
    *fact = json_incref(value);
}

/* A HEP workload may put anything in "report", so its parts and figures count only if they are named after
 * one of its scores. */
static json_t *of_scores(const json_t *section, json_t *scores)
{
    json_t *kept = json_object(), *unused;
    const char *name;
    json_object_foreach(scores, name, unused)
        if (json_object_get(section, name))
            json_object_set(kept, name, json_object_get(section, name));
    return kept;
}

static bool read_breakdown(const json_t *summary, json_t *scores, Attempt *attempt, Error **err)
{
    json_auto_t *object = json_pack("{sO* sO* so so}", "device", json_at(summary, "app.name"), "units",
                                    json_at(summary, "app.compute_units"), "parts",
                                    of_scores(json_at(summary, "report.parts"), scores), "expect",
                                    of_scores(json_at(summary, "report.expect"), scores));
    g_autoptr(Breakdown) breakdown = breakdown_from_json(object, err);
    if (!breakdown)
        return error_hint(err,
                          "write them like \"parts\": {\"SCORE\": [{\"name\": \"eth0\", \"value\": 1.5}]}");
    breakdown_free(attempt->breakdown);
    attempt->breakdown = breakdown->device || breakdown->parts->len || breakdown->figures->len
                             ? g_steal_pointer(&breakdown)
                             : NULL;
    return true;
}

static bool read_layout(const AttemptOutput *output, bool flat, Attempt *attempt, CaseFacts *facts,
                        Error **err)
{
    g_autofree char *path = summary_find(output, err);
    json_auto_t *summary = path ? summary_read(path, err) : NULL;
    if (!summary)
        return false;
    g_autoptr(Problems) problems = problems_new();
    Position at = { .file = path };
    const char *name, *prefix = flat ? "wl-scores" : "report.wl-scores";
    json_t *value, *scores = find_scores(summary, flat, at, problems),
                   *units = json_at(summary, "report.units");
    bool declares = false;
    EACH(const Metric, metric, output->workload->metrics) {
        if (!scores || metric->match || usage_metric(metric->name))
            continue;
        declares = true;
        if (metric_may_be_absent(metric) && !metric->key && !json_object_get(scores, metric->name))
            continue;
        attempt_add_sample(attempt, metric->name,
                           declared_value(metric, summary, scores, prefix, at, problems),
                           json_string_value(json_object_get(units, metric->name)));
    }
    /* If the suite declares which scores count, a bad value in another one is no failure. */
    json_object_foreach(scores, name, value)
        if (!workload_metric(output->workload, name) && !usage_metric(name) &&
            (!declares || json_is_number(value)))
            attempt_add_sample(attempt, name, number_in(scores, prefix, name, at, problems),
                               json_string_value(json_object_get(units, name)));
    /* A builtin's scores in microseconds are latencies. */
    for (guint i = 0; output->workload->builtin && i < attempt->samples->len; i++) {
        Sample *sample = &g_array_index(attempt->samples, Sample, i);
        sample->lower |= text_is(sample->unit, "us");
    }
    if (problems->errors)
        return problems_to_error(problems, err);
    if ((output->gpu && !summary_check_gpu(summary, err)) || !read_breakdown(summary, scores, attempt, err))
        return error_prefix(err, "%s", path);
    const char *uuid = json_text_at(summary, "app.uuid");
    if (uuid && gpu_id_is_uuid(uuid) && strlen(uuid) < sizeof((GpuDevice *)NULL)->uuid)
        attempt->gpu_uuid = g_intern_string(uuid);
    if (json_at(summary, "app.builtin")) /* other workloads may mean anything by app.revision */
        json_as_count.read(&attempt->revision, json_at(summary, "app.revision"));
    if (output->workload->builtin && !attempt->transports)
        json_as_transports.read(&attempt->transports, json_at(summary, "report.transport"));
    keep_fact(&facts->app, json_at(summary, "app"));
    keep_fact(&facts->run_info, json_at(summary, "run_info"));
    return true;
}

static bool read_nested(const AttemptOutput *output, Attempt *attempt, CaseFacts *facts, Error **err)
{
    return read_layout(output, false, attempt, facts, err);
}

static bool read_flat(const AttemptOutput *output, Attempt *attempt, CaseFacts *facts, Error **err)
{
    return read_layout(output, true, attempt, facts, err);
}

const SummaryReader reader_summary = { "summary", read_nested };
const SummaryReader reader_flat_summary = { "flat-summary", read_flat };
