/* tf_cnn_benchmarks. Every worker prints the whole job's total, so totals are never added. */
#include "readers/formats.h"

#include <math.h>

typedef struct {
    ToolRun *run;
    double step_rate, total;
    long workers;                             /* that have printed a banner */
    long steps, first_steps, totals, starved; /* STARVED is a line that tells of exhausted memory */
} Training;

static const char *const variants[][2] = {
    { "Data format:", "format" },  { "Optimizer:", "optimizer" },
    { "Variables:", "variables" }, { "AllReduce:", "all_reduce" },
    { "Sync:", "sync" },           { "Staged vars:", "staged" },
    { "Horovod on:", "horovod" },  { "Layout optimizer:", "layout_optimizer" },
    { "Use NCCL:", "nccl" },       { "NUMA bind:", "numa" }
};

static void end_training(Training *training, long line)
{
    if (!training->run)
        return;
    if (!training->totals && training->starved)
        tool_run_fail(training->run, training->starved, "it ran out of memory, and has no total");
    if (!training->totals)
        tool_run_cut_off(training->run, line, "the line 'total images/sec'");
    else if (training->totals < MAX(training->first_steps, training->workers))
        tool_run_cut_off(training->run, line, "the total of one of its workers");
    tool_run_add(training->run, "images_per_second", training->total, (Measure){ "images/s" });
    tool_run_add(training->run, "last_step_images_per_second", training->step_rate,
                 (Measure){ "images/s", .detail = training->totals });
    attempt_note(training->run->attempt, "step_lines", json_integer(training->steps));
}

/* A banner or a first step begins a job, unless it is another worker's in the same one. */
static void begin_training(Training *training, ToolLog *log, long line, bool fresh)
{
    if (training->run && !fresh)
        return;
    end_training(training, line);
    *training = (Training){ tool_run_begin(log), NAN, NAN };
    training->run->line = line;
}

static void read_rate(Training *training, ToolLog *log, const Lines *lines, const char *label)
{
    Word rate = word_after(label, ":");
    if (label - lines->text >= 6 && strncmp(label - 6, "total ", 6) == 0) {
        begin_training(training, log, lines->number, false);
        /* It has two decimals, unless it was cut or other output ran into it. */
        if (word_number(rate) > 0 && (word_decimals(rate) == 2 || (lines->ended && word_decimals(rate) < 2)))
            training->total = word_number(rate), training->totals++;
        else if (word_number(rate) == 0 && lines->ended)
            tool_run_fail(training->run, lines->number, "its total is 0");
    } else if (g_str_has_prefix(rate.at + rate.length, " +/- ")) {
        const char *step = label;
        while (step > lines->text && g_ascii_isspace(step[-1]))
            step--;
        bool first =
            step > lines->text && step[-1] == '1' && (step - 1 == lines->text || !g_ascii_isdigit(step[-2]));
        begin_training(training, log, lines->number, training->totals && first);
        training->step_rate = word_number(rate);
        training->steps++;
        training->first_steps += first;
        Word loss = word_after(rate.at, ")");
        if (word_is(loss, "nan") || word_is(loss, "inf") || word_is(loss, "-inf"))
            tool_run_fail(training->run, lines->number, "its loss is not a number");
    }
}

static void read_banner(ToolRun *run, const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
        if (g_str_has_prefix(text, variants[i][0]))
            tool_run_label(run->variant, variants[i][1], line_after(text, ":"));
    if (!strstr(text, ":  "))
        return;
    tool_run_label_word(run->params, "model", word_after(text, "Model:"));
    tool_run_label_word(run->params, "batch", word_after(text, "Batch size:"));
    tool_run_label(run->setting, "mode", line_after(text, "Mode:"));
    tool_run_label(run->setting, "dataset", line_after(text, "Dataset:"));
    tool_run_label(run->setting, "devices", line_after(text, "Devices:"));
}

static void read_tf_cnn_benchmarks(ToolLog *log)
{
    Training training = { 0 };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        const char *text = lines.text, *found;
        if ((found = strstr(text, "images/sec:"))) {
            read_rate(&training, log, &lines, found);
        } else if (strstr(text, "TensorFlow:  ")) {
            begin_training(&training, log, lines.number,
                           training.steps || training.totals || training.starved);
            tool_run_label_word(training.run->setting, "tensorflow", word_after(text, "TensorFlow:"));
            training.workers++;
        } else if (strstr(text, "Running parameter server")) {
            training.workers--; /* It has no total. */
        } else if (training.run && !training.steps && strstr(text, ": ")) {
            read_banner(training.run, text);
        }
        if (training.run && !training.starved && strstr(text, "ResourceExhaustedError"))
            training.starved = lines.number;
    }
    end_training(&training, lines.number);
}

const ToolFormat format_tf_cnn_benchmarks = { "tf_cnn_benchmarks",
                                              { "total images/sec:", "(jitter = ", "SingleSess:" },
                                              "keep all that tf_cnn_benchmarks.py prints",
                                              read_tf_cnn_benchmarks,
                                              .writers = WRITERS_ALL };
