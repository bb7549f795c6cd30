/* McCalpin's STREAM, in C or Fortran: its settings, a row for each of four kernels, and a check. */
#include "readers/formats.h"

#include <math.h>

static const char *const kernels[] = { "Copy:", "Scale:", "Add:", "Triad:" };

typedef struct {
    ToolRun *run;
    unsigned rows; /* a bit for each kernel */
    bool checked;
} StreamRun;

static void finish(StreamRun *stream, long line)
{
    for (size_t i = 0; stream->run && i < G_N_ELEMENTS(kernels); i++)
        if (!(stream->rows & 1U << i))
            tool_run_fail(stream->run, line, "the run is cut off: it lacks the row '%s'", kernels[i]);
    if (stream->run && !stream->checked)
        tool_run_cut_off(stream->run, line, "'Solution Validates'");
    *stream = (StreamRun){ 0 };
}

static void read_setting(ToolRun *run, const char *line)
{
    Word value = word_after(line, "=");
    /* The threads that were counted come after those that were requested, and replace them. */
    if (strstr(line, "Number of Threads"))
        tool_run_label_word(run->params, "threads", value);
    if (strstr(line, "rray size = ") && !json_object_get(run->setting, "elements"))
        tool_run_label_word(run->setting, "elements",
                            (Word){ value.at, (int)strspn(value.at, G_CSET_DIGITS) });
    tool_run_label_word(run->setting, "element_bytes", word_after(line, "This system uses "));
    tool_run_label_word(run->setting, "ranks", word_after(line, "Data is distributed across "));
}

static void read_row(StreamRun *stream, const Lines *lines)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        const char *rest = line_after(lines->text, kernels[i]);
        Word cells[4];
        if (!rest || line_words(rest, cells, 4) < 4 || isnan(word_number(cells[3])))
            continue;
        g_autofree char *name = name_from(kernels[i]);
        if (stream->rows & 1U << i)
            tool_run_fail(stream->run, lines->number, "the rows of several runs are mixed");
        else if (word_number(cells[0]) > 0)
            tool_run_add(stream->run, name, word_number(cells[0]), (Measure){ "MB/s" });
        else
            tool_run_fail(stream->run, lines->number, "%s has no rate; its arrays may be too small to time",
                          name);
        stream->rows |= 1U << i;
    }
}

static void read_stream(ToolLog *log)
{
    StreamRun stream = { 0 };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        bool heading = strstr(lines.text, "Function ") && strstr(lines.text, "MB/s");
        if (strcasestr(lines.text, "STREAM version") || (heading && (!stream.run || stream.checked))) {
            finish(&stream, lines.number);
            stream.run = tool_run_begin(log);
            stream.run->line = lines.number;
        } else if (stream.run && strstr(lines.text, "Failed Validation")) {
            tool_run_fail(stream.run, lines.number, "its answer is wrong: '%s'", lines.text);
            stream.checked = stream.run->attempt->wrong_answer = true;
        } else if (stream.run && !stream.checked) {
            read_setting(stream.run, lines.text);
            read_row(&stream, &lines);
            stream.checked = strstr(lines.text, "Solution Validates");
        }
    }
    finish(&stream, lines.number);
}

const ToolFormat format_stream = { "stream",
                                   { "STREAM version", "Best Rate MB/s", "Rate (MB/s)   Avg time" },
                                   "keep all that STREAM prints",
                                   read_stream };
