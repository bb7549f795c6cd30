/* tf_cnn_benchmarks. Every worker prints the whole job's total, so totals are never added. */
#include "readers/formats.h"

#include <math.h>

typedef struct {
    Trial *trial;
    double step_rate, total;
    long steps, first_steps, totals, starved; /* STARVED is a line that tells of exhausted memory */
} Job;

static void end_job(Job *job, long line)
{
    if (!job->trial)
        return;
    if (!job->totals && job->starved)
        trial_fail(job->trial, job->starved, "it ran out of memory, and has no total");
    if (!job->totals)
        trial_cut_off(job->trial, line, "the line 'total images/sec'");
    else if (job->totals < job->first_steps)
        trial_cut_off(job->trial, line, "the total of one of its workers");
    trial_add(job->trial, "images_per_second", job->total, (Measure){ "images/s" });
    trial_add(job->trial, "last_step_images_per_second", job->step_rate,
              (Measure){ "images/s", .detail = job->totals });
    attempt_note(job->trial->attempt, "step_lines", json_integer(job->steps));
}

/* A banner or a first step begins a job, unless it is another worker's in the same one. */
static void begin_job(Job *job, Source *source, long line, bool fresh)
{
    if (job->trial && !fresh)
        return;
    end_job(job, line);
    *job = (Job){ trial_begin(source), NAN, NAN };
}

static void read_rate(Job *job, Source *source, const Lines *lines, const char *label)
{
    Word rate = word_after(label, ":");
    if (label - lines->text >= 6 && strncmp(label - 6, "total ", 6) == 0) {
        begin_job(job, source, lines->number, false);
        /* It has two decimals, unless it was cut or other output ran into it. */
        if (word_number(rate) > 0 && (word_decimals(rate) == 2 || (lines->ended && word_decimals(rate) < 2)))
            job->total = word_number(rate), job->totals++;
    } else if (g_str_has_prefix(rate.at + rate.length, " +/- ")) {
        const char *step = label;
        while (step > lines->text && g_ascii_isspace(step[-1]))
            step--;
        bool first =
            step > lines->text && step[-1] == '1' && (step - 1 == lines->text || !g_ascii_isdigit(step[-2]));
        begin_job(job, source, lines->number, job->totals && first);
        job->step_rate = word_number(rate);
        job->steps++;
        job->first_steps += first;
        if (strstr(rate.at, "\tnan"))
            trial_fail(job->trial, lines->number, "its loss is not a number");
    }
}

static void read_tf_cnn_benchmarks(Source *source)
{
    Job job = { 0 };
    Lines lines = { source->text };
    while (lines_next(&lines)) {
        const char *text = lines.text, *found;
        if ((found = strstr(text, "images/sec:"))) {
            read_rate(&job, source, &lines, found);
        } else if (strstr(text, "TensorFlow:  ")) {
            begin_job(&job, source, lines.number, job.steps || job.totals || job.starved);
            trial_label_word(job.trial->setting, "tensorflow", word_after(text, "TensorFlow:"));
        } else if (job.trial && !job.steps && strstr(text, ":  ")) {
            trial_label_word(job.trial->params, "model", word_after(text, "Model:"));
            trial_label_word(job.trial->params, "batch", word_after(text, "Batch size:"));
            trial_label(job.trial->setting, "mode", line_after(text, "Mode:"));
            trial_label(job.trial->setting, "dataset", line_after(text, "Dataset:"));
            trial_label(job.trial->setting, "devices", line_after(text, "Devices:"));
        }
        if (job.trial && !job.starved && strstr(text, "ResourceExhaustedError"))
            job.starved = lines.number;
    }
    end_job(&job, lines.number);
}

const Format format_tf_cnn_benchmarks = { "tf_cnn_benchmarks",
                                          { "total images/sec:", "(jitter = ", "SingleSess:" },
                                          "keep all that tf_cnn_benchmarks.py prints",
                                          read_tf_cnn_benchmarks };
