/* sysbench 1.0 and 1.1: its cpu, memory, fileio, threads and mutex tests, and its database scripts. */
#include "base/text.h"
#include "readers/formats.h"

#include <math.h>

/* The number follows LABEL. With a CLOSER, it stands between the first ( after LABEL and the CLOSER. */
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
    { "ignored errors:",
      " per sec.)",
      "ignored_errors_per_second",
      { "1/s", .lower = true, .detail = true } },
    { "reconnects:", " per sec.)", "reconnects_per_second", { "1/s", .lower = true, .detail = true } },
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

static const char *const variants[][2] = {
    { "Target transaction rate:", "rate" },
    { "Report checkpoint(s) at", "checkpoints" },
    { "Warmup time:", "warmup" },
    { "Validation checks:", "validation" },
    { "  total size:", "total" },
    { "  scope:", "scope" },
    { "Extra file open flags:", "flags" },
    { "Merging requests up to", "merging" },
    { "combined random IO test:", "read_write_ratio" },
    { "calling fsync() each", "fsync_each" },
    { "Calling fsync() after", "fsync_each" },
    { "Calling fsync() at the end of test,", "fsync_at_end" },
    { "Maximum prime number checked in CPU test:", "primes" },
};

typedef struct {
    ToolRun *run;
    bool started, finished;
    bool working;         /* its options have all been printed */
    bool checkpoint;      /* the current report is not the last */
    bool files;           /* it is 1.1's report on files, which has no counts and ends at its latencies */
    double reads, writes; /* queries */
    long idle;            /* the first line that tells of an interval without events */
    /* A checkpoint resets the counts, so the report that covers the longest period is used. */
    GArray *best;
    double elapsed, longest;
} Bench;

/* "read:  IOPS=100.00 1.56 MiB/s (1.64 MB/s)" */
static void read_file_rates(Bench *bench, const Lines *lines)
{
    static const char *const names[][3] = { { "read:", "reads_per_second", "read_bandwidth" },
                                            { "write:", "writes_per_second", "write_bandwidth" },
                                            { "fsync:", "fsyncs_per_second" } };
    Word words[3];
    int count = line_words(line_after(lines->text, "IOPS="), words, 3);
    bench->files = true;
    for (size_t i = 0; lines->ended && count && i < G_N_ELEMENTS(names); i++) {
        if (!strstr(lines->text, names[i][0]))
            continue;
        tool_run_add(bench->run, names[i][1], word_number(words[0]), (Measure){ "1/s" });
        if (names[i][2] && count == 3 && word_is(words[2], "MiB/s"))
            tool_run_add(bench->run, names[i][2], word_number(words[1]), (Measure){ "MiB/s" });
    }
}

static void read_figures(ToolRun *run, const Lines *lines)
{
    Word words[4];
    if (strstr(lines->text, "th percentile:") && lines->ended && line_words(lines->text, words, 4) == 3) {
        g_autofree char *name =
            g_strdup_printf("latency_p%u", (guint)g_ascii_strtoull(words[0].at, NULL, 10));
        tool_run_add(run, name, word_number(words[2]), (Measure){ "ms", .lower = true });
    }
    /* Some tests have given the rate already. */
    if (strstr(lines->text, "events/s (eps):") && lines->ended &&
        !attempt_sample(run->attempt, "events_per_second"))
        tool_run_add(run, "events_per_second", word_number(word_after(lines->text, "(eps):")),
                     (Measure){ "1/s" });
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
    Word time =
        word_after(lines->text, strstr(lines->text, "time elapsed:") ? "time elapsed:" : "total time:");
    if (time.length && time.at[--time.length] == 's')
        tool_run_add(run, "seconds", word_number(time), (Measure){ "s", .lower = true, .detail = true });
}

static void read_options(ToolRun *run, const char *text)
{
    tool_run_label_word(run->params, "threads", word_after(text, "Number of threads:"));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        tool_run_label(run->setting, settings[i][1], line_after(text, settings[i][0]));
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
        tool_run_label(run->variant, variants[i][1], line_after(text, variants[i][0]));
    if (strstr(text, " files, ") && strstr(text, " each"))
        tool_run_label(run->variant, "files", text);
    if (strstr(text, " I/O mode"))
        tool_run_label(run->variant, "io", line_after(text, "Using "));
}

static double value_of(const ToolRun *run, const char *name)
{
    const Sample *sample = attempt_sample(run->attempt, name);
    return sample ? sample->value : NAN;
}

/* The log names neither a database's script nor the tests threads and mutex, but the counts tell them apart.
 */
static void label_work(const Bench *bench)
{
    ToolRun *run = bench->run;
    double each = value_of(run, "queries_per_second") / value_of(run, "transactions_per_second");
    if (bench->reads + bench->writes > 0)
        json_object_set_new(run->variant, "queries",
                            json_sprintf("%s%s",
                                         !(bench->writes > 0) ? "reads"
                                         : bench->reads > 0   ? "reads and writes"
                                                              : "writes",
                                         each < 1.5 ? ", one at a time" : ""));
    if (!json_at(run->params, "test") &&
        value_of(run, "events") == g_ascii_strtod(json_text_at(run->params, "threads") ?: "0", NULL))
        tool_run_label(run->variant, "events", "one for each thread");
}

static void end_report(Bench *bench)
{
    ToolRun *run = bench->run;
    double seconds = value_of(run, "seconds"), period = seconds - bench->elapsed;
    if (!bench->files && !attempt_sample(run->attempt, "events_per_second"))
        tool_run_add(run, "events_per_second", value_of(run, "events") / period, (Measure){ "1/s" });
    label_work(bench);
    bench->elapsed = seconds;
    if (!bench->best || !(period < bench->longest)) {
        GArray *report = run->attempt->samples;
        run->attempt->samples = bench->best ?: g_array_new(FALSE, FALSE, sizeof(Sample));
        bench->best = report, bench->longest = period;
    }
    g_array_set_size(run->attempt->samples, 0);
    bench->finished = !bench->checkpoint;
    bench->started = bench->checkpoint;
    bench->checkpoint = false;
}

static void read_line(Bench *bench, const Lines *lines)
{
    ToolRun *run = bench->run;
    const char *text = lines->text;
    if (strstr(text, "FATAL:") || strstr(text, "ALERT:"))
        tool_run_fail(run, lines->number, "it reports '%s'", text);
    if (!bench->idle && (strstr(text, " tps: 0.00 ") || strstr(text, " eps: 0.00 ")))
        bench->idle = lines->number;
    if (strstr(text, "thds: "))
        return;
    bench->checkpoint |= !!strstr(text, "Checkpoint report:");
    if (run->attempt->samples->len == 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
            if (strstr(text, tests[i][0]))
                tool_run_label(run->params, "test", tests[i][1]);
        if (!bench->working)
            read_options(run, text);
        bench->working |= !!strstr(text, "Threads started");
        bench->reads = fmax(bench->reads, word_number(word_after(text, " read: ")));
        bench->writes = fmax(bench->writes, word_number(word_after(text, " write: ")));
    }
    if (!strpbrk(text, G_CSET_DIGITS) && !strstr(text, "stddev"))
        return;
    if (strstr(text, "IOPS="))
        read_file_rates(bench, lines);
    else
        read_figures(run, lines);
    if (bench->files ? strstr(text, " sum:") && lines->ended : !!strstr(text, "execution time (avg/stddev)"))
        end_report(bench);
}

static void end_run(Bench *bench, long line)
{
    ToolRun *run = bench->run;
    if (!run)
        return;
    if (bench->best) {
        g_array_unref(run->attempt->samples);
        run->attempt->samples = bench->best;
    }
    if (!bench->finished)
        tool_run_cut_off(run, line,
                         bench->files ? "the sum of its latencies" : "the lines on its threads' fairness");
    if (bench->files && !(value_of(run, "reads_per_second") + value_of(run, "writes_per_second") > 0))
        tool_run_fail(run, line, "it neither read nor wrote");
    if (!bench->files && !(value_of(run, "events") > 0 && value_of(run, "seconds") >= 0))
        tool_run_fail(run, line, "it has no count of events above 0, or no total time");
    /* At a low rate, an interval may have no event by chance. */
    if (bench->idle && value_of(run, "events_per_second") >= 100)
        tool_run_fail(run, bench->idle, "it stalled: this interval had no events");
}

static void read_sysbench(ToolLog *log)
{
    Bench bench = { 0 };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        if (!*lines.text)
            continue;
        /* The banner alone is also what `prepare` and `cleanup` print. */
        if (strstr(lines.text, "Running the test with") || (!bench.started && strstr(lines.text, "FATAL:"))) {
            end_run(&bench, lines.number);
            bench = (Bench){ tool_run_begin(log), .started = true };
            bench.run->line = lines.number;
        }
        if (bench.started)
            read_line(&bench, &lines);
    }
    end_run(&bench, lines.number);
}

const ToolFormat format_sysbench = { "sysbench",
                                     { "Running the test with following", " (using system LuaJIT",
                                       " (using bundled LuaJIT" },
                                     "keep all that `sysbench TEST run` prints",
                                     read_sysbench };
