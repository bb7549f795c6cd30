/* stress-ng: the table of --metrics, or the YAML of --yaml. The latter is not always valid YAML, so it is
 * read by lines. A log may have both, of one run. */
#include "base/text.h"
#include "readers/formats.h"

#include <math.h>

typedef struct {
    ToolRun *run;
    bool yaml, logged, in_table, finished;
    bool per_instance;  /* the YAML is within a stressor's list of instances */
    bool counted;       /* a command line was seen that ends stressors after a number of operations */
    double asked, took; /* seconds: for each stressor, and for the whole run; 0 if the log does not say */
    char *stressor, *hogs;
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

/* "600 second (10 mins, 0.00 secs)", "1 min, 40 secs" or "10.01s". */
static double seconds_in(const char *text)
{
    static const struct {
        char initial;
        double seconds;
    } units[] = { { 'y', 31556736 }, { 'd', 86400 }, { 'h', 3600 }, { 'm', 60 }, { 's', 1 } };
    double sum = 0;
    while (g_ascii_isdigit(*text)) {
        char *unit;
        double number = g_ascii_strtod(text, &unit);
        unit += *unit == ' ';
        for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
            sum += *unit == units[i].initial ? number * units[i].seconds : 0;
        text = unit + strspn(unit, G_CSET_a_2_z ", ");
    }
    return sum;
}

/* stress-ng calls a run successful though a signal ended it, and leaves a stressor that never ran out of its
 * table. */
static void check_hogs(Stress *stress)
{
    ToolRun *run = stress->run;
    g_auto(GStrv) hogs = g_strsplit(stress->hogs ?: "", ",", 1000);
    double longest = 0, sum = 0;
    for (char **hog = hogs; *hog; hog++) {
        g_autofree char *name = name_from(*hog + strspn(*hog, " " G_CSET_DIGITS)),
                        *key = g_strconcat(name, "_seconds", NULL);
        const Sample *seconds = attempt_sample(run->attempt, key);
        if (!seconds) {
            tool_run_fail(run, 0, "the stressor '%s' was dispatched, and has no figures", name);
            return;
        }
        longest = fmax(longest, seconds->value), sum += seconds->value;
        if (seconds->value >= 0.9 * stress->asked - 1 || stress->counted ||
            run->attempt->outcome != OUTCOME_OK)
            continue;
        tool_run_fail(run, 0, "the stressor '%s' was to run for %.0f s, and was ended after %.0f s", name,
                      stress->asked, seconds->value);
        attempt_hint(run->attempt,
                     "run it again to its end. The log does not show --ops: if that ended it, leave out "
                     "stress-ng's --timeout, or put the command line before the output");
    }
    if (longest >= 1 && sum > 1.5 * longest && stress->took > 0.9 * sum)
        tool_run_label(run->variant, "order", "sequential");
}

static void end_run(Stress *stress, long line)
{
    if (stress->run && !stress->finished)
        tool_run_cut_off(stress->run, line,
                         stress->yaml ? "the '...' that ends its YAML" : "the line 'run completed'");
    if (stress->run && !stress->run->attempt->samples->len)
        tool_run_fail(stress->run, 0, "it has no metrics, which need --metrics-brief");
    if (stress->run)
        check_hogs(stress);
    g_free(stress->stressor);
    g_free(stress->hogs);
}

static void begin_run(Stress *stress, ToolLog *log, long line)
{
    end_run(stress, line);
    *stress = (Stress){ tool_run_begin(log) };
    stress->run->line = line;
}

/* "skipped: 2: oom-pipe (2)" */
static bool counts_trouble(const char *text)
{
    for (const char *const *label = WORDS("skipped:", "failed:", "metrics untrustworthy:"); *label; label++)
        if (g_str_has_prefix(text, *label))
            return g_ascii_strtod(text + strlen(*label), NULL) > 0;
    return false;
}

static bool tells_of_skip(const char *text)
{
    return strstr(text, "skipping str") || strstr(text, "skipping the str") ||
           g_str_has_suffix(text, ", skipping") || strstr(text, "will be skipped") ||
           g_str_has_prefix(text, "disabled '");
}

/* "cpu 30539 10.01 141.21 0.00 3049.62 216.27" */
static void read_row(Stress *stress, const char *text, long line)
{
    Word words[8];
    int count = line_words(text, words, G_N_ELEMENTS(words));
    if (count < 2 || !g_ascii_isalnum(*words[0].at) || words[0].at[words[0].length - 1] == ':' ||
        isnan(word_number(words[1])) || word_decimals(words[1]) ||
        (count > 2 && !g_ascii_isdigit(*words[2].at)))
        return;
    name_stressor(stress, words[0]);
    if (count < 7) {
        tool_run_cut_off(stress->run, line, "the rest of this row");
        return;
    }
    double rate = word_number(words[5]), ops = word_number(words[1]), seconds = word_number(words[2]);
    add_figure(stress, "rate", rate == 0 && seconds > 0 ? ops / seconds : rate,
               line); /* a slow one rounds to 0 */
    add_figure(stress, "ops", ops, line);
    add_figure(stress, "seconds", seconds, line);
}

/* WHOLE follows "stress-ng: ", as in "12:00:01.25 info:  [12] dispatching hogs: 1 cpu". With --log-brief,
 * there is only the text after the bracket. Returns whether it began a run. */
static bool read_message(Stress *stress, ToolLog *log, const char *whole, long line)
{
    const char *bracket = strstr(whole, "] "), *hogs = line_after(whole, "dispatching hogs:");
    bool tagged = bracket && bracket - whole < 40 && g_strstr_len(whole, bracket - whole, ": ");
    const char *text = tagged ? bracket + 1 + strspn(bracket + 1, " ") : whole;
    bool failed = tagged && g_strstr_len(whole, bracket - whole, "fail:"),
         erred = tagged && g_strstr_len(whole, bracket - whole, "error:");
    bool timed = g_str_has_prefix(text, "setting to a ") && strstr(text, "per stressor"),
         skipped = tells_of_skip(text);
    bool opens = timed || hogs || skipped || g_str_has_prefix(text, "defaulting to a ");
    /* Older releases print their table after "run completed", so that line does not end a run. */
    bool begins = !stress->run || (opens && stress->finished) || (hogs && (stress->logged || stress->yaml)) ||
                  (timed && stress->asked);
    if (begins)
        begin_run(stress, log, line);
    ToolRun *run = stress->run;
    if (hogs) {
        stress->logged = true;
        stress->hogs = g_strdup(hogs);
        tool_run_label(run->setting, "hogs", hogs);
    }
    if (timed) {
        stress->asked = seconds_in(text + strlen("setting to a "));
        tool_run_label_number(run->variant, "timeout", stress->asked);
    }
    if (strstr(text, " per stressor instance") && strstr(text, ": using ")) {
        g_autofree char *subject = g_strndup(text, strcspn(text, ":")), *name = name_from(subject),
                        *key = g_strconcat(name, "_size", NULL);
        tool_run_label_word(run->variant, key, word_after(text, ": using "));
    }
    run->attempt->wrong_answer |= failed; /* that is how --verify reports a mismatch */
    if (failed || erred || skipped || counts_trouble(text) || strstr(text, "unsuccessful run") ||
        strstr(text, "finished prematurely") || strstr(text, "are untrustworthy") ||
        strstr(text, "aborted early"))
        tool_run_fail(run, line, "it reports '%s'", whole);
    stress->finished |= !stress->yaml && strstr(text, "run completed");
    if (strstr(text, "run completed in "))
        stress->took = seconds_in(line_after(text, "run completed in "));
    stress->in_table =
        (stress->in_table || strstr(text, "bogo ops/s")) && !strstr(text, "miscellaneous metrics");
    if (stress->in_table && !stress->yaml)
        read_row(stress, text, line);
    return begins;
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
        /* drop the table's samples, which have fewer digits */
        g_array_set_size(stress->run->attempt->samples, 0);
    } else if (g_str_has_prefix(text, "- stressor:")) {
        name_stressor(stress, word_after(text, ":"));
        stress->per_instance = false;
    } else if (g_str_has_prefix(text, "- instance:")) {
        stress->per_instance = true;
    }
    for (size_t i = 0; stress->stressor && !stress->per_instance && lines->ended && i < G_N_ELEMENTS(keys);
         i++)
        if (g_str_has_prefix(text, keys[i][0]))
            add_figure(stress, keys[i][1], word_number(word_after(text, ":")), lines->number);
}

/* As --cpu-ops and --ops do, or "cpu-ops" in a job file. */
static bool limits_operations(const char *text)
{
    const char *option = strstr(text, "-ops");
    return option && (option[4] == ' ' || option[4] == '=') && !strstr(text, "bogo-ops");
}

static void read_stress_ng(ToolLog *log)
{
    Stress stress = { 0 };
    Lines lines = { log->text };
    bool brief = !strstr(log->text, "stress-ng: ") && strstr(log->text, "dispatching hogs:");
    bool always_counted = log->command && limits_operations(log->command), counted = false;
    while (lines_next(&lines)) {
        const char *message = line_after(lines.text, "stress-ng: ");
        if (!message) {
            counted |= limits_operations(lines.text);
            read_yaml(&stress, log, &lines);
        }
        if (!message && brief &&
            (stress.run ? !stress.yaml || stress.finished
                        : strstr(lines.text, "per stressor") || strstr(lines.text, "hogs:") ||
                              tells_of_skip(lines.text)))
            message = lines.text;
        if (message && read_message(&stress, log, message, lines.number))
            stress.counted = always_counted || counted, counted = false;
    }
    end_run(&stress, lines.number);
}

const ToolFormat format_stress_ng = { "stress-ng",
                                      { "stress-ng-version:", "dispatching hogs:", "bogo ops/s" },
                                      "run stress-ng with --metrics-brief",
                                      read_stress_ng };
