#include "hepscore/job/conclude.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "fleet/fleet.h"
#include "hepscore/job/log.h"
#include "hepscore/score/document.h"

#include <math.h>
#include <stdio.h>

#define WIDE_SPREAD 0.05

bool hep_check_outfile(const HepJob *job, Error **err)
{
    if (!job->outfile)
        return true;
    g_autofree char *parent = g_path_get_dirname(job->outfile), *inside = g_strconcat(parent, "/.", NULL);
    if (g_file_test(job->outfile, G_FILE_TEST_IS_DIR))
        error_set(err, "cannot write the result to %s: it is a directory", job->outfile);
    else if (access(access(job->outfile, F_OK) == 0 ? job->outfile : inside, W_OK) == 0)
        return true;
    else
        error_errno(err, "cannot write the result to %s", job->outfile);
    return error_hint(err, "give -o a file in a directory that exists and is writable");
}

/* A config that is named "suite" gets another file name, so that it does not overwrite the run's suite.json.
 */
static char *usual_path(const HepJob *job, const char *dir)
{
    bool taken = !job->yaml && text_is(job->config->name, "suite");
    return g_strdup_printf("%s/%s%s.%s", dir, job->config->name, taken ? "-hepscore" : "",
                           job->yaml ? "yaml" : "json");
}

/* A replay writes to the same file as the run did, so the run's own result is first moved aside. */
static bool keep_original(const char *path, Error **err)
{
    g_autofree char *original = g_strconcat(path, ".orig", NULL);
    return access(path, F_OK) != 0 || access(original, F_OK) == 0 || rename(path, original) == 0 ||
           error_errno(err, "cannot keep the earlier result as %s", original);
}

/* A file that the user names is written in place: it may be a link, a pipe or /dev/stdout. */
static bool save(const HepJob *job, const char *dir, const char *text)
{
    g_autoptr(Error) err = NULL;
    g_autofree char *path = usual_path(job, dir);
    if (job->outfile && file_write(job->outfile, text, 0666, &err)) {
        hep_log(job, "INFO", "Written output to %s", job->outfile);
        return true;
    }
    if (err)
        hep_log_error(job, err, 0);
    g_clear_pointer(&err, error_free);
    if ((!job->replay || keep_original(path, &err)) && file_replace(path, text, &err)) {
        hep_log(job, "INFO", "Written output to %s", path);
        return !job->outfile;
    }
    error_hint(&err, "the runs are kept: score them with -r -o FILE");
    return hep_log_error(job, err, false);
}

static void log_part(HepJob *job, const HepScore *score, const HepWorkloadScore *part)
{
    if (part->error && (part == score->failed || part->runs->len))
        hep_log_error(job, part->error, 0);
    if (part->error)
        return;
    EACH(const HepRun, run, part->runs)
        if (run->error && job->replay)
            hep_log(job, "WARNING", "%s run%ld does not count: %s", part->workload->name, run->number,
                    run->error->message);
    if (part->spread > WIDE_SPREAD)
        hep_warn(job, "the runs of %s differ by %.1f%%; something else may have been using the machine",
                 part->workload->name, 100 * part->spread);
}

static void log_score(const HepJob *job, Interval score)
{
    g_autofree char *value = json_python_float(score.value);
    if (interval_is_vague(score)) {
        hep_log(job, "INFO", "95%% interval: too few runs");
    } else if (isfinite(score.low) && isfinite(score.high)) {
        g_autofree char *low = json_python_float(score.low), *high = json_python_float(score.high);
        hep_log(job, "INFO", "95%% interval: %s to %s", low, high);
    }
    hep_log(job, "INFO", "Final result: %s", value);
}

static void log_quotient(const HepJob *job, const char *unit, double score, Divisor divisor)
{
    if (isfinite(score / divisor.value))
        hep_log(job, "INFO", "Score per %s: %s, over %g %s%s (%s)", unit,
                number_rounded(score / divisor.value, 4).text, divisor.value, unit, plural(divisor.value),
                divisor.basis);
}

/* Returns the figures that seatrial adds to the result file. RECORD is NULL for a directory that hep-score
 * itself made. */
static json_t *describe_extras(HepJob *job, const Record *record, double score)
{
    g_autoptr(Result) result = record ? result_from_record(record) : NULL;
    Divisor unknown = { NAN, .reason = "the directory has no journal" },
            cores = result ? result->cores : unknown, watts = result ? result->watts : unknown;
    if (result)
        EACH(const Warning, warning, result->warnings)
            if (warning->cause == WARN_DIVISOR)
                hep_warn(job, "%s", warning->text);
    log_quotient(job, "core", score, cores);
    log_quotient(job, "watt", score, watts);
    json_t *extras = quotients_json(score, cores, watts),
           *tags = result ? json_copy(result->tags) : json_object();
    json_object_update(tags, job->tags);
    json_object_set_new(extras, "tags", tags);
    json_object_set_new(extras, "engine_args", json_incref(job->engine_args) ?: json_null());
    return extras;
}

int hep_conclude(HepJob *job, const char *dir, const Record *record, const Error *halt)
{
    g_autoptr(HepScore) score = hep_score(job->config, dir, record);
    if (halt)
        hep_log_error(job, halt, 0);
    else
        EACH(const HepWorkloadScore, part, score->parts)
            log_part(job, score, part);
    if (score->error && !score->failed)
        hep_log_error(job, score->error, 0);
    json_auto_t *extras = describe_extras(job, record, score->score.value);
    if (score->error)
        hep_log(job, "ERROR", "BENCHMARK FAILURE: there is no score");
    else
        log_score(job, score->score);
    HepRunDetails circumstances = {
        &job->host,  job->started, record && record->ended ? record->ended : clock_date(),
        job->replay, halt,         job->warnings,
        extras
    };
    g_autofree char *text = hep_document(score, &circumstances, job->yaml);
    return save(job, dir, text) && !score->error ? 0 : HEP_EXIT_FAILED;
}
