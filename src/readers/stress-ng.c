/* stress-ng: the table of --metrics, or the YAML of --yaml. The latter is not always valid YAML, so it is
 * read by lines. A log may have both, of one run. */
#include "readers/formats.h"

#include <math.h>

typedef struct {
    Trial *trial;
    bool yaml, logged, in_table, finished;
    char *stressor;
} Stress;

static void add_figure(Stress *run, const char *name, double value, long line)
{
    bool rate = strcmp(name, "rate") == 0, seconds = strcmp(name, "seconds") == 0;
    trial_add_of(run->trial, run->stressor, name, value,
                 (Measure){ rate      ? "bogo-ops/s"
                            : seconds ? "s"
                                      : NULL,
                            .detail = !rate });
    if (isnan(value))
        trial_fail(run->trial, line, "a figure of the stressor '%s' is not a number", run->stressor);
    else if (value <= 0 && !seconds)
        trial_fail(run->trial, line, "the stressor '%s' did no work", run->stressor);
}

static void name_stressor(Stress *run, Word word)
{
    g_autofree char *text = g_strndup(word.at, (size_t)word.length);
    g_free(run->stressor);
    run->stressor = name_from(text);
}

static void end_run(Stress *run, long line)
{
    if (run->trial && !run->finished)
        trial_cut_off(run->trial, line,
                      run->yaml ? "the '...' that ends its YAML" : "the line 'run completed'");
    if (run->trial && !run->trial->attempt->samples->len)
        trial_fail(run->trial, 0, "it has no metrics, which need --metrics-brief");
    g_free(run->stressor);
}

static void begin_run(Stress *run, Source *source, long line)
{
    end_run(run, line);
    *run = (Stress){ trial_begin(source) };
}

/* TEXT follows "stress-ng: ", as in "metrc: [12] cpu 30539 10.01 141.21 0.00 3049.62 216.27". */
static void read_message(Stress *run, Source *source, const char *text, const Lines *lines)
{
    Word words[10];
    int count = line_words(text, words, G_N_ELEMENTS(words));
    if (!run->trial || (strstr(text, "dispatching hogs") && (run->logged || run->yaml)))
        begin_run(run, source, lines->number);
    run->logged |= !!strstr(text, "dispatching hogs");
    trial_label(run->trial->setting, "hogs", line_after(text, "dispatching hogs:"));
    bool skipped = strstr(text, "skipping stressor") || strstr(text, "will be skipped");
    if (g_str_has_prefix(text, "fail:") || strstr(text, "unsuccessful run") || skipped)
        trial_fail(run->trial, lines->number, "it reports '%s'", text);
    run->finished |= !run->yaml && strstr(text, "run completed");
    run->in_table = (run->in_table || strstr(text, "bogo ops/s")) && !strstr(text, "miscellaneous metrics");
    if (!run->in_table || run->yaml || count < 4 || !g_ascii_isalnum(*words[2].at) ||
        isnan(word_number(words[3])) || word_decimals(words[3]) ||
        (count > 4 && !g_ascii_isdigit(*words[4].at)))
        return;
    name_stressor(run, words[2]);
    if (count < 9) {
        trial_cut_off(run->trial, lines->number, "the rest of this row");
        return;
    }
    add_figure(run, "rate", word_number(words[7]), lines->number);
    add_figure(run, "ops", word_number(words[3]), lines->number);
    add_figure(run, "seconds", word_number(words[4]), lines->number);
}

static void read_yaml(Stress *run, Source *source, const Lines *lines)
{
    static const char *const keys[][2] = { { "bogo-ops-per-second-real-time:", "rate" },
                                           { "bogo-ops:", "ops" },
                                           { "wall-clock-time:", "seconds" } };
    const char *text = lines->text + strspn(lines->text, " \t");
    if (g_str_has_prefix(text, "stress-ng-version:")) {
        if (!run->trial || run->yaml)
            begin_run(run, source, lines->number);
        run->yaml = true, run->finished = false;
        g_clear_pointer(&run->stressor, g_free);
    } else if (!run->yaml || run->finished) {
        return;
    } else if (g_str_has_prefix(text, "...")) {
        run->finished = true;
    } else if (g_str_has_prefix(text, "hostname:")) {
        trial_label_word(run->trial->setting, "host", word_after(text, ":"));
    } else if (g_str_has_prefix(text, "metrics:")) {
        g_array_set_size(run->trial->attempt->samples, 0); /* the table's, which have fewer digits */
    } else if (g_str_has_prefix(text, "- stressor:")) {
        name_stressor(run, word_after(text, ":"));
    }
    for (size_t i = 0; run->stressor && lines->ended && i < G_N_ELEMENTS(keys); i++)
        if (g_str_has_prefix(text, keys[i][0]))
            add_figure(run, keys[i][1], word_number(word_after(text, ":")), lines->number);
}

static void read_stress_ng(Source *source)
{
    Stress run = { 0 };
    Lines lines = { source->text };
    while (lines_next(&lines)) {
        const char *message = line_after(lines.text, "stress-ng: ");
        if (message)
            read_message(&run, source, message, &lines);
        else
            read_yaml(&run, source, &lines);
    }
    end_run(&run, lines.number);
}

const Format format_stress_ng = { "stress-ng",
                                  { "stress-ng-version:", "dispatching hogs:", "bogo ops/s" },
                                  "run stress-ng with --metrics-brief",
                                  read_stress_ng };
