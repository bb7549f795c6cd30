#include "readers/tool-run.h"

#include "base/text.h"

#include <math.h>

enum { LONGEST_NAME = 100 }; /* as for a metric that a suite declares */

ToolRun *tool_run_begin(ToolLog *log)
{
    /* Past the limit, all that follows lands in one last run, which fails. */
    if (log->runs->len > MOST_TOOL_RUNS)
        return log->runs->pdata[MOST_TOOL_RUNS];
    ToolRun *run = g_new(ToolRun, 1);
    *run = (ToolRun){ log->format,   log->file,     attempt_new(),        json_object(),
                      json_object(), json_object(), .places = log->places };
    g_ptr_array_add(log->runs, run);
    if (log->runs->len > MOST_TOOL_RUNS)
        tool_run_fail(run, 0, "it has more than the limit of %d runs", MOST_TOOL_RUNS);
    return run;
}

void tool_run_free(ToolRun *run)
{
    attempt_free(run->attempt);
    json_decref(run->params);
    json_decref(run->setting);
    json_decref(run->variant);
    g_free(run);
}

void tool_run_add(ToolRun *run, const char *name, double value, Measure measure)
{
    GArray *samples = run->attempt->samples;
    if (samples->len >= MOST_TOOL_RUN_SAMPLES) {
        tool_run_fail(run, 0, "a run has more than the limit of %d figures", MOST_TOOL_RUN_SAMPLES);
    } else if (isfinite(value)) {
        Sample sample = { g_intern_string(name), measure.unit, value, measure.lower, measure.detail };
        g_array_append_val(samples, sample);
    }
}

void tool_run_add_of(ToolRun *run, const char *subject, const char *name, double value, Measure measure)
{
    g_autofree char *whole = g_strconcat(subject, "_", name, NULL);
    tool_run_add(run, whole, value, measure);
}

void tool_run_fail(ToolRun *run, long line, const char *format, ...)
{
    Attempt *attempt = run->attempt;
    if (outcome_is_failure(attempt->outcome))
        return;
    g_autofree char *whole = FORMAT_ARGUMENTS(format), *cause = text_excerpt(whole, 400);
    if (run->places && line > 0 && line <= (long)run->places->len)
        line = g_array_index(run->places, guint, line - 1);
    g_free(attempt->reason);
    attempt->outcome = OUTCOME_FAILED;
    attempt->reason = line ? g_strdup_printf("%s:%ld: %s", run->file, line, cause)
                           : g_strdup_printf("%s: %s", run->file, cause);
    attempt_hint(attempt, "see the log for what went wrong, and run %s again", run->format->name);
}

void tool_run_cut_off(ToolRun *run, long line, const char *lacking)
{
    tool_run_fail(run, line, "the run is cut off: it lacks %s", lacking);
}

void tool_run_not_judged(ToolRun *run, const char *why, const char *hint)
{
    if (run->attempt->outcome != OUTCOME_OK)
        return;
    attempt_fail(run->attempt, OUTCOME_UNSTARTED, "%s: %s", run->file, why);
    attempt_hint(run->attempt, "%s", hint);
}

void tool_run_label(json_t *labels, const char *key, const char *value)
{
    g_autofree char *shown = value && *value ? text_excerpt(value, 4096) : NULL;
    if (shown)
        json_object_set_new(labels, key, json_text(shown));
}

void tool_run_label_word(json_t *labels, const char *key, Word word)
{
    g_autofree char *value = g_strndup(word.at, (size_t)word.length);
    tool_run_label(labels, key, value);
}

void tool_run_label_number(json_t *labels, const char *key, double value)
{
    if (isfinite(value) && value != 0)
        json_object_set_new(labels, key, json_sprintf("%.15g", value));
}

/* Gives the first sample of each name the median of them all. REPEATS has the others, by its position. */
static void take_medians(GArray *samples, GHashTable *repeats)
{
    GHashTableIter iterator;
    void *position, *found;
    for (g_hash_table_iter_init(&iterator, repeats); g_hash_table_iter_next(&iterator, &position, &found);) {
        Sample *first = &g_array_index(samples, Sample, GPOINTER_TO_UINT(position) - 1);
        GArray *values = g_array_append_val((GArray *)found, first->value);
        g_array_sort(values, compare_doubles);
        first->value = g_array_index(values, double, values->len / 2) / 2 +
                       g_array_index(values, double, (values->len - 1) / 2) / 2;
    }
}

void tool_run_end(ToolRun *run)
{
    GArray *samples = run->attempt->samples;
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL); /* names are interned */
    g_autoptr(GHashTable) repeats = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    guint kept = 0;
    for (guint i = 0; i < samples->len; i++) {
        Sample sample = g_array_index(samples, Sample, i);
        void *position = g_hash_table_lookup(positions, sample.name);
        if (!position) {
            g_array_index(samples, Sample, kept++) = sample;
            g_hash_table_insert(positions, (void *)sample.name, GUINT_TO_POINTER(kept));
            continue;
        }
        if (!g_hash_table_contains(repeats, position))
            g_hash_table_insert(repeats, position, g_array_new(FALSE, FALSE, sizeof(double)));
        g_array_append_val((GArray *)g_hash_table_lookup(repeats, position), sample.value);
    }
    take_medians(g_array_set_size(samples, kept), repeats);
    if (!kept && run->attempt->outcome == OUTCOME_OK)
        tool_run_fail(run, 0, "the run has no results");
}

char *name_from(const char *text)
{
    char name[LONGEST_NAME];
    size_t length = 0;
    for (bool gap = false; text && *text && length < LONGEST_NAME - 20;
         gap = !g_ascii_isalnum(*text), text++) {
        if (g_ascii_isalnum(*text) && gap && length)
            name[length++] = '_';
        if (g_ascii_isalnum(*text))
            name[length++] = (char)(*text | 0x20); /* a digit has that bit already */
    }
    return g_strndup(length ? name : "", length);
}
