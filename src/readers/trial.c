#include "readers/trial.h"

#include "base/text.h"

#include <math.h>

enum { LONGEST_NAME = 100 }; /* as for a metric that a suite declares */

Trial *trial_begin(Source *source)
{
    /* Past the limit, all that follows lands in one last trial, which fails. */
    if (source->trials->len > MOST_TRIALS)
        return source->trials->pdata[MOST_TRIALS];
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){ source->format, source->file, attempt_new(), json_object(), json_object() };
    g_ptr_array_add(source->trials, trial);
    if (source->trials->len > MOST_TRIALS)
        trial_fail(trial, 0, "it has more than the limit of %d runs", MOST_TRIALS);
    return trial;
}

void trial_free(Trial *trial)
{
    attempt_free(trial->attempt);
    json_decref(trial->params);
    json_decref(trial->setting);
    g_free(trial);
}

void trial_add(Trial *trial, const char *name, double value, Measure measure)
{
    GArray *samples = trial->attempt->samples;
    if (samples->len >= MOST_TRIAL_SAMPLES) {
        trial_fail(trial, 0, "a run has more than the limit of %d figures", MOST_TRIAL_SAMPLES);
    } else if (isfinite(value)) {
        Sample sample = { g_intern_string(name), measure.unit, value, measure.lower, measure.detail };
        g_array_append_val(samples, sample);
    }
}

void trial_add_of(Trial *trial, const char *subject, const char *name, double value, Measure measure)
{
    g_autofree char *whole = g_strconcat(subject, "_", name, NULL);
    trial_add(trial, whole, value, measure);
}

void trial_fail(Trial *trial, long line, const char *format, ...)
{
    Attempt *attempt = trial->attempt;
    if (attempt->outcome != OUTCOME_OK)
        return;
    g_autofree char *whole = FORMAT_ARGUMENTS(format), *cause = text_excerpt(whole, 400);
    attempt->outcome = OUTCOME_FAILED;
    attempt->reason = line ? g_strdup_printf("%s:%ld: %s", trial->file, line, cause)
                           : g_strdup_printf("%s: %s", trial->file, cause);
    attempt_hint(attempt, "see the log for what went wrong, and run %s again", trial->format->name);
}

void trial_cut_off(Trial *trial, long line, const char *lacking)
{
    trial_fail(trial, line, "the run is cut off: it lacks %s", lacking);
}

void trial_label(json_t *labels, const char *key, const char *value)
{
    g_autofree char *shown = value && *value ? text_excerpt(value, 4096) : NULL;
    if (shown)
        json_object_set_new(labels, key, json_text(shown));
}

void trial_label_word(json_t *labels, const char *key, Word word)
{
    g_autofree char *value = g_strndup(word.at, (size_t)word.length);
    trial_label(labels, key, value);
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

void trial_end(Trial *trial)
{
    GArray *samples = trial->attempt->samples;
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
    if (!kept)
        trial_fail(trial, 0, "the run has no results");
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
