#include "readers/readers.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "readers/formats.h"
#include "readers/match.h"
#include "readers/parts.h"
#include "readers/summary.h"

#include <fcntl.h>

enum { MOST_LISTED = 20 }; /* the most metrics that a hint lists in detail */

static const SummaryReader *const readers[] = { &reader_summary, &reader_flat_summary };

const char **reader_names(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        g_ptr_array_add(names, (void *)readers[i]->name);
    for (const ToolFormat *const *format = tool_formats; *format; format++)
        g_ptr_array_add(names, (void *)(*format)->name);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, FALSE);
}

bool readers_read_log(const Workload *workload)
{
    return format_named(workload->reader) &&
           (text_is(workload->summary, "summary.json") || text_is(workload->summary, "none"));
}

/* If the workload names no reader, its summary is read if a metric needs one, or if one exists. */
static const SummaryReader *choose_reader(const AttemptOutput *output)
{
    const Workload *workload = output->workload;
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (text_is(readers[i]->name, workload->reader))
            return readers[i];
    bool owed = workload->builtin;
    EACH(const Metric, metric, workload->metrics)
        owed |= !metric->match && !usage_metric(metric->name);
    return owed || summary_exists(output) ? &reader_summary : NULL;
}

static bool read_match(const AttemptOutput *output, const Metric *metric, Attempt *attempt, Error **err)
{
    g_autoptr(GRegex) regex = match_compile(metric->match, err);
    g_auto(Match) found = { 0 };
    double value;
    if (!regex || !match_last(output->log, regex, &found, err))
        return false;
    if (!found.text) {
        error_set(err, "no line of the output matches '%s'", metric->match);
        return error_hint(err, "compare the pattern with the log");
    }
    if (found.cut_from) {
        g_autofree char *part = text_excerpt(found.text, 60), *whole = text_excerpt(found.cut_from, 60);
        error_set(err, "the pattern took only part of a number: '%s' of '%s'", part, whole);
        return error_hint(
            err, "let the group take all of it, as (-?[0-9.]+(?:[eE][-+]?[0-9]+)?) does, and have it printed "
                 "without thousands separators; in a list, write the comma next to the group");
    }
    if (!number_parse(g_strstrip(found.text), &value, err))
        return error_hint(err,
                          "make the group in '%s' take only the number, which needs a decimal point and no "
                          "thousands separators (LC_ALL: C in env may help)",
                          metric->match);
    attempt_add_sample(attempt, metric->name, value, found.percent ? "%" : NULL);
    return true;
}

static bool read_declared(const AttemptOutput *output, const Metric *metric, Attempt *attempt, Error **err)
{
    if (metric->match && !read_match(output, metric, attempt, err))
        return false;
    const Sample *sample = attempt_sample(attempt, metric->name);
    if (!sample && metric_may_be_absent(metric))
        return true;
    if (!sample && format_named(output->workload->reader) && !usage_metric(metric->name)) {
        g_autoptr(GPtrArray) names = words_new();
        for (guint i = 0; i < attempt->samples->len; i++)
            if (!g_array_index(attempt->samples, Sample, i).detail || attempt->samples->len < MOST_LISTED)
                words_add(names, g_array_index(attempt->samples, Sample, i).name, NULL);
        g_autofree char *hint = text_suggest(metric->name, words_end(names), "it has");
        error_set(err, "the output of %s does not have it", output->workload->reader);
        return error_hint(err, "%s", hint);
    }
    if (!sample) {
        error_set(err, "it was not measured");
        return error_hint(err,
                          "an imported log has no usage, and a container with shim: false only wall_time");
    }
    if (metric->reference && sample->value <= 0) {
        error_set(err, "expected a number above zero, since it is part of the score, found %s",
                  number_exact(sample->value).text);
        return error_hint(err, "see the log for why the workload did no work");
    }
    return true;
}

static bool read_all_declared(const AttemptOutput *output, Attempt *attempt, Error **err)
{
    EACH(const Metric, metric, output->workload->metrics)
        if (!read_declared(output, metric, attempt, err))
            return error_prefix(err, "metric '%s'", metric->name);
    return true;
}

/* Unlike attempt_fail, this keeps the samples. */
static void fail_with_rows(Attempt *attempt, Outcome outcome, const Error *error)
{
    GArray *rows = attempt->samples;
    attempt->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    attempt_fail_with(attempt, outcome, error);
    g_array_unref(attempt->samples);
    attempt->samples = rows;
}

void readers_check(const AttemptOutput *output, Attempt *attempt)
{
    g_autoptr(Error) err = NULL;
    if (attempt->outcome == OUTCOME_OK && !read_all_declared(output, attempt, &err))
        fail_with_rows(attempt, OUTCOME_FAILED, err);
}

/* Processes that never found each other measure no link, although each prints a valid table of its own. That
 * is a fault of the set-up. */
static void check_processes(const AttemptOutput *output, const GPtrArray *runs, Attempt *attempt)
{
    EACH(const ToolRun, run, runs) {
        if (attempt->outcome != OUTCOME_OK || !run->format->counts_processes ||
            run->processes >= output->processes)
            continue;
        attempt_fail(attempt, OUTCOME_UNSTARTED,
                     "%ld processes were to run as one job, and the log of %s lists %ld", output->processes,
                     run->format->name, run->processes);
        attempt_hint(
            attempt,
            "use launcher: mpi, and a program that was built with MPI=1 against the MPI of that mpirun");
    }
}

static bool overlap(const ToolRun *a, const ToolRun *b)
{
    for (guint i = 0; i < b->attempt->samples->len; i++)
        if (attempt_sample(a->attempt, g_array_index(b->attempt->samples, Sample, i).name))
            return true;
    return false;
}

/* One command may sweep several ranges of sizes, or run copies of a tool, and still measure one thing. */
static bool is_alike(const ToolRun *a, const ToolRun *b)
{
    json_auto_t *first = json_copy(a->variant), *second = json_copy(b->variant);
    for (const char *const *key = WORDS("sizes", "source"); *key; key++)
        json_object_del(first, *key), json_object_del(second, *key);
    return json_equal(a->params, b->params) && json_equal(a->setting, b->setting) &&
           json_equal(first, second);
}

/* The peak of several ranges of sizes is the highest of theirs. */
static void raise_peaks(const GPtrArray *runs, GArray *samples)
{
    const json_t *sizes = json_at(((ToolRun *)runs->pdata[0])->variant, "sizes");
    bool ranges = false;
    double peak = 0;
    EACH(const ToolRun, run, runs) {
        const Sample *sample = sizes ? attempt_sample(run->attempt, "peak_busbw") : NULL;
        ranges |= sample && !json_equal(sizes, json_at(run->variant, "sizes"));
        peak = sample ? MAX(peak, sample->value) : peak;
    }
    for (guint i = 0; ranges && i < samples->len; i++)
        if (text_is(g_array_index(samples, Sample, i).name, "peak_busbw"))
            g_array_index(samples, Sample, i).value = peak;
}

/* An attempt gives one sample, so a metric that the tool repeated counts by its median. Returns the first
 * run, into which the others are merged. */
static ToolRun *merge_runs(GPtrArray *runs)
{
    ToolRun *whole = runs->pdata[0];
    for (guint i = 1; i < runs->len; i++) {
        const ToolRun *run = runs->pdata[i];
        const GArray *samples = run->attempt->samples;
        whole->attempt->wrong_answer |= run->attempt->wrong_answer;
        bool alike = is_alike(run, whole);
        if (run->attempt->outcome != OUTCOME_OK && !outcome_is_failure(whole->attempt->outcome))
            fail_with_rows(whole->attempt, run->attempt->outcome,
                           &(Error){ run->attempt->reason, run->attempt->hint });
        if (alike || (whole->attempt->outcome == OUTCOME_OK && !overlap(whole, run))) {
            tool_run_take_parts(whole, run);
            g_array_append_vals(whole->attempt->samples, samples->data, samples->len);
        } else if (whole->attempt->outcome == OUTCOME_OK) {
            tool_run_fail(whole, 0, "it has runs of different kinds, whose metrics have the same names");
            attempt_hint(whole->attempt, "give each kind a workload of its own, or use a matrix");
        }
    }
    raise_peaks(runs, whole->attempt->samples);
    tool_run_end(whole);
    return whole;
}

static GPtrArray *read_runs(const AttemptOutput *output, const ToolFormat *format, Pool *pool, Error **err)
{
    bool from_log = readers_read_log(output->workload) && !summary_exists(output);
    const char *path = from_log ? output->log : pool_keep(pool, summary_find(output, err), g_free);
    auto_fd int fd = path ? file_open_regular(path, O_RDONLY, err) : -1;
    size_t size;
    g_autofree char *bytes = fd < 0 ? NULL : file_read(path, LOG_LIMIT, &size, err);
    const char *shown = pool_keep(pool, path ? g_path_get_basename(path) : NULL, g_free);
    const Workload *workload = output->workload;
    g_autofree char *words = workload->command.argv ? text_shell_words(workload->command.argv) : NULL;
    return bytes ? formats_read_output(format, shown, bytes, size, words ?: workload->command.script, err)
                 : NULL;
}

static void collect_format(const AttemptOutput *output, const ToolFormat *format, Attempt *attempt)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GPtrArray) runs = read_runs(output, format, pool, &err);
    if (!runs) {
        if (attempt->outcome == OUTCOME_OK)
            attempt_fail_with(attempt, OUTCOME_FAILED, err);
        return;
    }
    Attempt *read = merge_runs(runs)->attempt;
    g_array_append_vals(attempt->samples, read->samples->data, read->samples->len);
    attempt->wrong_answer = read->wrong_answer;
    breakdown_free(attempt->breakdown);
    attempt->breakdown = g_steal_pointer(&read->breakdown);
    attempt_append_notes(attempt, read->notes);
    if (!outcome_is_failure(read->outcome))
        check_processes(output, runs, attempt);
    if (read->outcome != OUTCOME_OK && attempt->outcome == OUTCOME_OK) {
        fail_with_rows(attempt, read->outcome, &(Error){ read->reason, read->hint });
    } else if (read->outcome != OUTCOME_OK && read->samples->len && attempt->reason) {
        g_autofree char *ending = attempt->reason;
        attempt->reason = g_strconcat(ending, "; ", read->reason, NULL);
    }
    readers_check(output, attempt);
}

/* Reads the error counts of a failed attempt too. Otherwise a workload that counts errors and exits with 1
 * would be retried until it had none. */
static void keep_error_counts(const AttemptOutput *output, Attempt *attempt)
{
    EACH(const Metric, metric, output->workload->metrics)
        if (metric->match && metric->max == 0 && !attempt_sample(attempt, metric->name))
            read_match(output, metric, attempt, NULL);
}

void readers_collect(const AttemptOutput *output, Attempt *attempt, CaseFacts *facts)
{
    g_autoptr(Error) err = NULL;
    const ToolFormat *format = format_named(output->workload->reader);
    if (format && (attempt->outcome == OUTCOME_OK || outcome_is_failure(attempt->outcome))) {
        collect_format(output, format, attempt);
    } else if (attempt->outcome == OUTCOME_OK) {
        const SummaryReader *reader = choose_reader(output);
        if ((reader && !reader->read(output, attempt, facts, &err)) ||
            !read_all_declared(output, attempt, &err))
            attempt_fail_with(attempt, OUTCOME_FAILED, err);
    }
    if (outcome_is_failure(attempt->outcome))
        keep_error_counts(output, attempt);
}
