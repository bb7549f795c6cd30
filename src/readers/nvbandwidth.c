/* Reads NVIDIA's nvbandwidth, as text or JSON. Each test has a matrix, whose worst cell is the metric. The
 * tool exits with 0 even after an error in a test, and its "Passed" means only that a test ran. */
#include "base/text.h"
#include "readers/documents.h"
#include "readers/formats.h"
#include "readers/parts.h"

#include <math.h>

enum { MOST_COLUMNS = 1024 };

typedef struct {
    ToolRun *run;
    int gpus, waived, unmeasured;
    /* The matrix that is being read: */
    GArray *cells; /* of double, row by row; NaN for N/A */
    int columns;
    /* Only for the text form: */
    char *test; /* the one that has been announced and has no result yet, or NULL */
    Word host;
    bool noted; /* its closing NOTE has been seen, the last output since 0.6 */
} BandwidthRun;

/* The diagonal of a square is never measured, and older releases print 0 there. */
static void add_matrix(BandwidthRun *state, const char *test, const double *cells, int rows, long line)
{
    g_autofree char *metric = name_from(test);
    json_auto_t *parts = json_object();
    bool square = rows > 1 && rows == state->columns;
    for (int column = 0; column < state->columns; column++) {
        int measured = 0;
        for (int row = 0; row < rows; row++) {
            double value = cells[(size_t)row * (size_t)state->columns + (size_t)column];
            if (square && row == column && !(value > 0))
                continue;
            g_autofree char *name = rows == 1 ? g_strdup_printf("GPU %d", column)
                                              : g_strdup_printf("row %d, column %d", row, column);
            if (value <= 0)
                tool_run_fail(state->run, line, "%s moved nothing for %s", metric, name);
            if (!isnan(value))
                json_object_set_new(parts, name, json_real(value));
            state->unmeasured += isnan(value);
            measured += !isnan(value);
        }
        if (!measured)
            tool_run_fail(state->run, line, "%s measured nothing for GPU %d", metric, column);
    }
    tool_run_add_parts(state->run, metric, parts,
                       strstr(metric, "latency") ? (Measure){ "ns", .lower = true } : (Measure){ "GB/s" });
}

static bool add_cell(BandwidthRun *state, Word word)
{
    double value = word_number(word);
    g_array_append_val(state->cells, value);
    return !isnan(value) || word_is(word, "N/A");
}

/* DESCRIPTION is as in "NVIDIA H200 (00000000:19:00)". */
static void add_gpu(BandwidthRun *state, const char *description)
{
    const char *end = strstr(description, " (") ?: strchr(description, '\0');
    if (!state->gpus++)
        tool_run_label_word(state->run->setting, "model", (Word){ description, (int)(end - description) });
}

static void note_buffer(ToolRun *run, const char *warning)
{
    if (warning && strstr(warning, "buffer size that is smaller"))
        tool_run_label(run->setting, "buffer", "small");
}

static void add_counts(const BandwidthRun *state, long line)
{
    ToolRun *run = state->run;
    if (!run->attempt->samples->len)
        tool_run_fail(run, line, state->waived ? "every test was waived" : "it ran no test");
    json_object_set_new(run->params, "gpus", json_sprintf("%d", state->gpus));
    tool_run_add(run, "gpus", state->gpus, (Measure){ 0 });
    tool_run_add(run, "waived", state->waived, (Measure){ .lower = true });
    tool_run_add(run, "unmeasured", state->unmeasured, (Measure){ .lower = true });
}

/* A test between GPUs in both directions has three matrices, which its JSON joins into one. */
static void read_json_test(BandwidthRun *state, const json_t *test, long line)
{
    const char *name = json_text_at(test, "name") ?: "a test", *status = json_text_at(test, "status");
    const json_t *matrix = json_at(test, "bandwidth_matrix");
    int rows = (int)json_array_size(matrix);
    bool whole = text_is(status, "Passed") && !json_at(test, "error");
    if (text_is(status, "Waived")) {
        state->waived++;
        return;
    }
    g_array_set_size(state->cells, 0);
    state->columns = (int)json_array_size(json_array_get(matrix, 0));
    EACH_JSON(row, matrix) {
        whole &= (int)json_array_size(row) == state->columns;
        EACH_JSON(cell, row)
            whole &= add_cell(state, (Word){ json_string_value(cell) ?: "", (int)json_string_length(cell) });
    }
    const double *cells = (const double *)(void *)state->cells->data;
    if (!whole || !state->columns) {
        tool_run_fail(state->run, line, "%s has no result: its status is '%s'", name, status ?: "");
    } else if (rows == 3 * state->columns && strstr(name, "bidirectional")) {
        const char *way = strstr(name, "write") ? "write" : "read";
        for (size_t i = 0; i < 3; i++) {
            g_autofree char *key =
                i < 2 ? g_strdup_printf("%s_%s%zu", name, way, i + 1) : g_strconcat(name, "_total", NULL);
            add_matrix(state, key, cells + i * state->cells->len / 3, rows / 3, line);
        }
    } else {
        add_matrix(state, name, cells, rows, line);
    }
}

static void read_json(ToolLog *log, GArray *cells)
{
    Documents documents = { log->text, "nvbandwidth" };
    while (documents_next(&documents)) {
        const json_t *root = json_at(documents.object, "nvbandwidth");
        BandwidthRun state = { tool_run_begin(log), .cells = cells };
        state.run->line = documents.line;
        documents_check(&documents, state.run);
        if (!root)
            continue;
        /* Its kernel prints this outside the JSON. */
        state.run->attempt->wrong_answer = json_at(root, "error") && strstr(log->text, "Invalid value when");
        if (json_at(root, "error"))
            tool_run_fail(state.run, documents.line, "it reports '%s'", json_text_at(root, "error") ?: "");
        note_buffer(state.run, json_text_at(root, "warning"));
        EACH_JSON(device, json_at(root, "GPU Device list")) {
            const char *text = json_string_value(device) ?: "", *host = line_after(text, "): (");
            add_gpu(&state, line_after(text, ": ") ?: "");
            if (host)
                tool_run_label_word(state.run->setting, "host", (Word){ host, (int)strcspn(host, ")") });
        }
        EACH_JSON(test, json_at(root, "testcases"))
            read_json_test(&state, test, documents.line);
        add_counts(&state, documents.line);
    }
}

static void require_result(BandwidthRun *state, long line)
{
    g_autofree char *test = g_steal_pointer(&state->test);
    if (test)
        tool_run_fail(state->run, line, "the run is cut off: it lacks the result of %s", test);
}

static void finish_text(BandwidthRun *state, long line)
{
    require_result(state, line);
    if (state->run && state->noted)
        add_counts(state, line);
    else if (state->run)
        tool_run_cut_off(state->run, line, "the NOTE that ends it");
    *state = (BandwidthRun){ .cells = state->cells };
}

/* The sum is no metric, but it shows whether a row has been lost. */
static void read_sum(BandwidthRun *state, const Word *words, long line)
{
    g_autofree char *key = g_strndup(words[0].at, (size_t)words[0].length);
    const double *cells = (const double *)(void *)state->cells->data;
    guint count = state->cells->len;
    double sum = 0;
    for (guint i = 0; i < count; i++)
        sum += isnan(cells[i]) ? 0 : cells[i];
    if (count && state->columns && fabs(sum - g_ascii_strtod(words[1].at, NULL)) <= 0.01 * (count + 1))
        add_matrix(state, key, cells, (int)count / state->columns, line);
    else
        tool_run_fail(state->run, line, "the cells of %s do not add up to its sum", key);
    g_clear_pointer(&state->test, g_free);
    g_array_set_size(state->cells, 0);
    state->columns = 0;
}

static void read_matrix_line(BandwidthRun *state, const Word *words, int count)
{
    int numbered = 0;
    while (numbered < count && word_number(words[numbered]) == numbered && !word_decimals(words[numbered]))
        numbered++;
    guint before = state->cells->len;
    bool row = state->columns && count == state->columns + 1 && g_ascii_isdigit(*words[0].at);
    for (int i = 1; row && i < count; i++)
        row = add_cell(state, words[i]);
    if (numbered == count)
        state->columns = count;
    if (numbered == count || !row)
        g_array_set_size(state->cells, numbered == count ? 0 : before);
}

static void read_text_line(BandwidthRun *state, const Lines *lines, const Word *words, int count)
{
    const char *line = words[0].at;
    bool wrong = strstr(line, "Invalid value when checking");
    if (wrong || word_is(words[0], "Error:") || word_is(words[0], "ERROR:") ||
        strstr(line, " in expression ")) {
        tool_run_fail(state->run, lines->number, "it reports '%s'", line);
        state->run->attempt->wrong_answer |= wrong;
    } else if (word_is(words[0], "Running") && count == 2) {
        require_result(state, lines->number);
        state->test = g_strndup(words[1].at, strcspn(words[1].at, "."));
    } else if (word_is(words[0], "Waived:") || word_is(words[0], "Waiving")) {
        state->waived++;
    } else if (word_is(words[0], "SUM") && count > 2 && lines->ended) {
        read_sum(state, words + 1, lines->number);
    } else if (g_str_has_prefix(line, "&&&& PERF ") && count > 3 && lines->ended) {
        read_sum(state, words + 2, lines->number);
    } else if (word_is(words[0], "NOTE:")) {
        state->noted |= strstr(line, "The reported results") || strstr(line, "This tool reports");
        note_buffer(state->run, line);
    } else if (word_is(words[0], "Device") && count > 2 && g_ascii_isdigit(*words[1].at)) {
        add_gpu(state, words[2].at);
        tool_run_label_word(state->run->setting, "host", state->host);
    } else if (word_is(words[0], "Process") && count > 5 && word_is(words[3], "device")) {
        add_gpu(state, words[5].at);
    } else if (count == 1 && !state->gpus) {
        state->host = words[0];
    } else {
        read_matrix_line(state, words, count);
    }
}

static void read_nvbandwidth(ToolLog *log)
{
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree Word *words = g_new(Word, MOST_COLUMNS + 1);
    if (strstr(log->text, "\"nvbandwidth\" :") || strstr(log->text, "\"nvbandwidth\":"))
        read_json(log, cells);
    BandwidthRun state = { .cells = g_array_set_size(cells, 0) };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        int count = state.run ? line_words(lines.text, words, MOST_COLUMNS + 1) : 0;
        if (strstr(lines.text, "nvbandwidth Version:")) {
            finish_text(&state, lines.number);
            g_array_set_size(cells, 0);
            state.run = tool_run_begin(log);
            state.run->line = lines.number;
        } else if (count) {
            read_text_line(&state, &lines, words, count);
        }
    }
    finish_text(&state, lines.number);
}

const ToolFormat format_nvbandwidth = {
    "nvbandwidth",
    { "nvbandwidth Version:", "\"nvbandwidth\" :", "\"nvbandwidth\":", "GPU(column)" },
    "keep all that nvbandwidth prints, from its version on",
    read_nvbandwidth,
    .writers = WRITERS_FIRST
};
