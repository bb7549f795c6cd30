/* sysbench 1.0: its cpu, memory, fileio, threads and mutex tests, and its database scripts. */
#include "readers/formats.h"

#include <math.h>

/* A number follows LABEL, or with a CLOSER, stands between the ( after LABEL and that. */
static const struct {
    const char *label, *closer, *name;
    Measure measure;
} figures[] = {
    { "events per second:", NULL, "events_per_second", { "1/s" } },
    { "Total operations:", " per second)", "events_per_second", { "1/s" } },
    { "MiB transferred", " MiB/sec)", "bandwidth", { "MiB/s" } },
    { "transactions:", " per sec.)", "transactions_per_second", { "1/s" } },
    { "queries:", " per sec.)", "queries_per_second", { "1/s" } },
    { "reads/s:", NULL, "reads_per_second", { "1/s" } },
    { "writes/s:", NULL, "writes_per_second", { "1/s" } },
    { "fsyncs/s:", NULL, "fsyncs_per_second", { "1/s" } },
    { "read, MiB/s:", NULL, "read_bandwidth", { "MiB/s" } },
    { "written, MiB/s:", NULL, "write_bandwidth", { "MiB/s" } },
    { "total number of events:", NULL, "events", { .detail = true } },
    { " avg:", NULL, "latency_mean", { "ms", .lower = true } },
    { " max:", NULL, "latency_max", { "ms", .lower = true, .detail = true } },
    { "95th percentile:", NULL, "latency_p95", { "ms", .lower = true } },
    { "99th percentile:", NULL, "latency_p99", { "ms", .lower = true } },
};

static const char *const tests[][2] = { { "Prime numbers limit", "cpu" },
                                        { "memory speed test", "memory" },
                                        { "Extra file open flags", "fileio" },
                                        { "SQL statistics", "database" } };

static const char *const settings[][2] = { { "Prime numbers limit:", "primes" },
                                           { "  block size:", "block" },
                                           { "  operation:", "operation" },
                                           { "Block size ", "block" },
                                           { "Doing ", "mode" } };

static void read_figures(ToolRun *run, const Lines *lines)
{
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        const char *rest = line_after(lines->text, figures[i].label), *closer = figures[i].closer;
        if (!rest || (closer && !strchr(rest, '(')))
            continue;
        Word word = word_after(rest, closer ? "(" : "");
        /* Anything after the number means that other output ran into the line. */
        const char *after = word.at + word.length;
        if (closer ? g_str_has_prefix(after, closer) : lines->ended && !after[strspn(after, " ")])
            tool_run_add(run, figures[i].name, word_number(word), figures[i].measure);
        return;
    }
    Word time = word_after(lines->text, "total time:");
    if (time.length && time.at[--time.length] == 's')
        tool_run_add(run, "seconds", word_number(time), (Measure){ "s", .lower = true, .detail = true });
}

static void read_line(ToolRun *run, const Lines *lines)
{
    const char *text = lines->text;
    if (strstr(text, "FATAL:"))
        tool_run_fail(run, lines->number, "it reports '%s'", text);
    if (run->attempt->samples->len == 0) {
        tool_run_label_word(run->params, "threads", word_after(text, "Number of threads:"));
        for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
            if (strstr(text, tests[i][0]))
                tool_run_label(run->params, "test", tests[i][1]);
        for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
            tool_run_label(run->setting, settings[i][1], line_after(text, settings[i][0]));
    }
    read_figures(run, lines);
}

static void end_run(ToolRun *run, bool finished, long line)
{
    const Sample *events = attempt_sample(run->attempt, "events"),
                 *seconds = attempt_sample(run->attempt, "seconds");
    if (!finished)
        tool_run_cut_off(run, line, "the lines on its threads' fairness");
    if (!events || !seconds || events->value <= 0)
        tool_run_fail(run, line, "it has no count of events above 0, or no total time");
    else if (!attempt_sample(run->attempt, "events_per_second"))
        tool_run_add(run, "events_per_second", events->value / seconds->value, (Measure){ "1/s" });
}

static void read_sysbench(ToolLog *log)
{
    ToolRun *run = NULL;
    bool started = false, finished = false;
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        if (!*lines.text)
            continue;
        /* The banner alone is also what `prepare` and `cleanup` print. */
        if (strstr(lines.text, "Running the test with") || (!started && strstr(lines.text, "FATAL:"))) {
            if (run)
                end_run(run, finished, lines.number);
            run = tool_run_begin(log);
            started = true, finished = false;
        }
        if (!started)
            continue;
        read_line(run, &lines);
        finished = strstr(lines.text, "execution time (avg/stddev)");
        started = !finished;
    }
    if (run)
        end_run(run, finished, lines.number);
}

const ToolFormat format_sysbench = { "sysbench",
                                     { "Running the test with following", " (using system LuaJIT",
                                       " (using bundled LuaJIT" },
                                     "keep all that `sysbench TEST run` prints",
                                     read_sysbench };
