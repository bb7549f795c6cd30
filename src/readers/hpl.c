/* HPL, as netlib, Intel, AMD and NVIDIA build it: a row and a residual for each test, and then a count of
 * the tests. Each row is a run. */
#include "base/text.h"
#include "readers/formats.h"

#include <math.h>

/* HPL.dat can raise the threshold until anything passes, so the standard one is applied as well. */
#define MOST_RESIDUAL 16.0

enum { VARIANT, ORDER, BLOCK, GRID_ROWS, GRID_COLUMNS, SECONDS, GFLOPS, ROW_CELLS };

typedef struct {
    Word cells[ROW_CELLS];
    long line;
    double residual; /* the largest, or NaN */
    long wrong;      /* the line of a check that failed, or 0 */
    bool checked;
} HplRow;

/* One execution of xhpl. */
typedef struct {
    GArray *rows; /* of HplRow */
    Word program;
    bool begun, ended;
    double tests; /* the number of tests in its final summary, or NaN */
    char *complaint;
    long complaint_line;
} HplJob;

static bool parse_row(const char *line, HplRow *row)
{
    if (line_words(line, row->cells, ROW_CELLS) < ROW_CELLS || row->cells[VARIANT].at[0] != 'W' ||
        (row->cells[VARIANT].at[1] != 'R' && row->cells[VARIANT].at[1] != 'C'))
        return false;
    for (int i = ORDER; i < GFLOPS; i++)
        if (!(word_number(row->cells[i]) >= 0))
            return false;
    return true;
}

static bool same_row(const HplRow *a, const HplRow *b)
{
    for (int i = 0; i < ROW_CELLS; i++)
        if (a->cells[i].length != b->cells[i].length ||
            memcmp(a->cells[i].at, b->cells[i].at, (size_t)a->cells[i].length) != 0)
            return false;
    return a->residual == b->residual && !a->wrong == !b->wrong;
}

static ToolRun *add_run(ToolLog *log, const HplJob *job, const HplRow *row)
{
    ToolRun *run = tool_run_begin(log);
    const Word *cells = row->cells;
    run->line = row->line;
    tool_run_label_word(run->params, "n", cells[ORDER]);
    json_object_set_new(
        run->params, "grid",
        json_sprintf("%.0fx%.0f", word_number(cells[GRID_ROWS]), word_number(cells[GRID_COLUMNS])));
    tool_run_label_word(run->setting, "nb", cells[BLOCK]);
    tool_run_label_word(run->setting, "variant", cells[VARIANT]);
    tool_run_label_word(run->setting, "program", job->program);
    tool_run_add(run, "gflops", word_number(cells[GFLOPS]), (Measure){ "GFLOP/s" });
    tool_run_add(run, "seconds", word_number(cells[SECONDS]),
                 (Measure){ "s", .lower = true, .detail = true });
    tool_run_add(run, "residual", row->residual, (Measure){ .lower = true, .detail = true });
    run->attempt->wrong_answer = row->wrong;
    if (row->wrong)
        tool_run_fail(run, row->wrong, "its answer is wrong: the scaled residual is %g", row->residual);
    else if (!(word_number(cells[GFLOPS]) > 0))
        tool_run_fail(run, row->line, "a row has no rate");
    else if (!row->checked && job->ended)
        tool_run_fail(run, row->line, "its answer was not checked; HPL.dat needs a threshold above zero");
    else if (!row->checked)
        tool_run_cut_off(run, row->line, "the check of its answer");
    return run;
}

/* What is wrong with the job as a whole fails its last run. */
static void finish(HplJob *job, ToolLog *log, long line)
{
    const HplRow *rows = (const HplRow *)(void *)job->rows->data;
    guint count = job->rows->len;
    ToolRun *last = NULL;
    for (guint i = 0; i < job->rows->len; i++)
        if (i && count > job->tests && same_row(&rows[i - 1], &rows[i]))
            count--; /* the log has it twice, and HPL ran it once */
        else
            last = add_run(log, job, &rows[i]);
    if (job->begun) {
        last = last ?: tool_run_begin(log);
        if (job->complaint)
            tool_run_fail(last, job->complaint_line, "it reports '%s'", g_strstrip(job->complaint));
        else if (!job->ended || isnan(job->tests))
            tool_run_cut_off(last, line, "its count of the tests, or 'End of Tests.'");
        else if (count != job->tests)
            tool_run_fail(last, line, "it counts %.0f test%s, and has %u row%s of results", job->tests,
                          plural(job->tests), count, plural(count));
    }
    g_free(job->complaint);
    *job = (HplJob){ g_array_set_size(job->rows, 0), .tests = NAN };
}

/* HPL 1.0 has three such lines for each row. */
static void read_check(HplRow *row, const Lines *lines)
{
    Word value = word_after(lines->text, "=");
    double residual = word_number(value);
    bool passed = strstr(lines->text, "PASSED");
    if (!passed && !strstr(lines->text, "FAILED"))
        return;
    row->checked = true;
    row->residual = fmax(row->residual, residual);
    if (!passed || !(residual < MOST_RESIDUAL))
        row->wrong = lines->number;
}

static bool is_complaint(const char *line)
{
    Word first = { "", 0 };
    line_words(line, &first, 1);
    return strstr(line, "HPL ERROR") || strstr(line, "Error code returned by solve") ||
           (word_number(first) > 0 &&
            (strstr(line, "failed residual checks") || strstr(line, "tests skipped because")));
}

static void read_hpl(ToolLog *log)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(HplRow));
    HplJob job = { rows, .tests = NAN };
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        const char *line = lines.text + strspn(lines.text, " \t");
        HplRow row = { .line = lines.number, .residual = NAN };
        if (g_str_has_prefix(line, "HPL") && strstr(line, " -- ")) {
            if (rows->len || job.program.length)
                finish(&job, log, lines.number);
            line_words(line, &job.program, 1);
            job.begun = true;
        } else if (g_str_has_prefix(line, "Begin of HPL section")) {
            job.program.length = 0; /* HPC Challenge prints the banner a second time here */
        } else if (strcmp(line, "Success=0") == 0) {
            tool_run_fail(tool_run_begin(log), lines.number, "another test of HPC Challenge failed");
        } else if (g_str_has_prefix(line, "T/V  ")) {
            job.begun = true;
        } else if (job.begun && lines.ended && rows->len <= MOST_TOOL_RUNS && parse_row(line, &row)) {
            g_array_append_val(rows, row);
        } else if (rows->len && strstr(line, "||Ax-b||") && strstr(line, "......")) {
            read_check(&g_array_index(rows, HplRow, rows->len - 1), &lines);
        } else if (!job.complaint && (job.begun || strstr(line, "HPL ERROR")) && is_complaint(line)) {
            job = (HplJob){ rows, job.program, true, false, job.tests, g_strdup(line), lines.number };
        } else if (strstr(line, "tests with the following results")) {
            job.tests = word_number(word_after(line, "Finished"));
        } else if (strstr(line, "End of Tests.")) {
            job.ended = true;
            finish(&job, log, lines.number);
        }
    }
    finish(&job, log, lines.number);
}

const ToolFormat format_hpl = { "hpl",
                                { "HPLinpack", "HPL-NVIDIA", "T/V     " },
                                "keep all that xhpl prints, or its HPL.out",
                                read_hpl,
                                .writers = WRITERS_FIRST };
