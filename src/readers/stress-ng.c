/* stress-ng: the table of --metrics, or the YAML of --yaml. The latter is not always valid YAML, so it is
 * read by lines. A log may have both, of one run. */
#include "readers/formats.h"

#include <math.h>

typedef struct {
    ToolRun *run;
    bool yaml, logged, in_table, finished;
    char *stressor;
} Stress;

static void add_figure(Stress *stress, const char *name, double value, long line)
{
    bool rate = strcmp(name, "rate") == 0, seconds = strcmp(name, "seconds") == 0;
    tool_run_add_of(stress->run, stress->stressor, name, value,
                    (Measure){ rate      ? "bogo-ops/s"
                               : seconds ? "s"
                                         : NULL,
                               .detail = !rate });
    if (isnan(value))
        tool_run_fail(stress->run, line, "a figure of the stressor '%s' is not a number", stress->stressor);
    else if (value <= 0 && !seconds)
        tool_run_fail(stress->run, line, "the stressor '%s' did no work", stress->stressor);
}

static void name_stressor(Stress *stress, Word word)
{
    g_autofree char *text = g_strndup(word.at, (size_t)word.length);
    g_free(stress->stressor);
    stress->stressor = name_from(text);
}

static void end_run(Stress *stress, long line)
{
    if (stress->run && !stress->finished)
        tool_run_cut_off(stress->run, line,
                         stress->yaml ? "the '...' that ends its YAML" : "the line 'run completed'");
    if (stress->run && !stress->run->attempt->samples->len)
        tool_run_fail(stress->run, 0, "it has no metrics, which need --metrics-brief");
    g_free(stress->stressor);
}

static void begin_run(Stress *stress, ToolLog *log, long line)
{
    end_run(stress, line);
    *stress = (Stress){ tool_run_begin(log) };
}

/* TEXT follows "stress-ng: ", as in "metrc: [12] cpu 30539 10.01 141.21 0.00 3049.62 216.27". */
static void read_message(Stress *stress, ToolLog *log, const char *text, const Lines *lines)
{
    Word words[10];
    int count = line_words(text, words, G_N_ELEMENTS(words));
    if (!stress->run || (strstr(text, "dispatching hogs") && (stress->logged || stress->yaml)))
        begin_run(stress, log, lines->number);
    stress->logged |= !!strstr(text, "dispatching hogs");
    tool_run_label(stress->run->setting, "hogs", line_after(text, "dispatching hogs:"));
    bool skipped = strstr(text, "skipping stressor") || strstr(text, "will be skipped");
    stress->run->attempt->wrong_answer |= g_str_has_prefix(text, "fail:"); /* which is how --verify speaks */
    if (g_str_has_prefix(text, "fail:") || strstr(text, "unsuccessful run") || skipped)
        tool_run_fail(stress->run, lines->number, "it reports '%s'", text);
    stress->finished |= !stress->yaml && strstr(text, "run completed");
    stress->in_table =
        (stress->in_table || strstr(text, "bogo ops/s")) && !strstr(text, "miscellaneous metrics");
    if (!stress->in_table || stress->yaml || count < 4 || !g_ascii_isalnum(*words[2].at) ||
        isnan(word_number(words[3])) || word_decimals(words[3]) ||
        (count > 4 && !g_ascii_isdigit(*words[4].at)))
        return;
    name_stressor(stress, words[2]);
    if (count < 9) {
        tool_run_cut_off(stress->run, lines->number, "the rest of this row");
        return;
    }
    add_figure(stress, "rate", word_number(words[7]), lines->number);
    add_figure(stress, "ops", word_number(words[3]), lines->number);
    add_figure(stress, "seconds", word_number(words[4]), lines->number);
}

static void read_yaml(Stress *stress, ToolLog *log, const Lines *lines)
{
    static const char *const keys[][2] = { { "bogo-ops-per-second-real-time:", "rate" },
                                           { "bogo-ops:", "ops" },
                                           { "wall-clock-time:", "seconds" } };
    const char *text = lines->text + strspn(lines->text, " \t");
    if (g_str_has_prefix(text, "stress-ng-version:")) {
        if (!stress->run || stress->yaml)
            begin_run(stress, log, lines->number);
        stress->yaml = true, stress->finished = false;
        g_clear_pointer(&stress->stressor, g_free);
    } else if (!stress->yaml || stress->finished) {
        return;
    } else if (g_str_has_prefix(text, "...")) {
        stress->finished = true;
    } else if (g_str_has_prefix(text, "hostname:")) {
        tool_run_label_word(stress->run->setting, "host", word_after(text, ":"));
    } else if (g_str_has_prefix(text, "metrics:")) {
        g_array_set_size(stress->run->attempt->samples, 0); /* the table's, which have fewer digits */
    } else if (g_str_has_prefix(text, "- stressor:")) {
        name_stressor(stress, word_after(text, ":"));
    }
    for (size_t i = 0; stress->stressor && lines->ended && i < G_N_ELEMENTS(keys); i++)
        if (g_str_has_prefix(text, keys[i][0]))
            add_figure(stress, keys[i][1], word_number(word_after(text, ":")), lines->number);
}

static void read_stress_ng(ToolLog *log)
{
    Stress stress = { 0 };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        const char *message = line_after(lines.text, "stress-ng: ");
        if (message)
            read_message(&stress, log, message, &lines);
        else
            read_yaml(&stress, log, &lines);
    }
    end_run(&stress, lines.number);
}

const ToolFormat format_stress_ng = { "stress-ng",
                                      { "stress-ng-version:", "dispatching hogs:", "bogo ops/s" },
                                      "run stress-ng with --metrics-brief",
                                      read_stress_ng };
