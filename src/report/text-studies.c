/* The text report's sections on comparisons, sweeps and neighbours. */
#include "base/text.h"
#include "report/words.h"

enum { NARROWEST_COLUMN = sizeof "(1.00?)" - 1, MOST_SENTENCES = 8 };

void page_contrasts(Page *page, const Result *result)
{
    if (!result->contrasts->len)
        return;
    const GPtrArray *commands = words_compared_commands(page, result);
    page_paragraph(page, 0, "compare  ", words_contrast_method(result));
    EACH(const char, line, commands)
        page_paragraph(page, 9, "", line);
    page_sheet(page, sheet_of_contrasts(page, result));
    EACH(const Contrast, each, result->contrasts->len <= MOST_SENTENCES ? result->contrasts : NULL)
        page_paragraph(page, 2, "", words_contrast(page, each));
    g_string_append_c(page->out, '\n');
}

static int column_width(const Sheet *sheet, int column)
{
    glong width = 0;
    EACH(const char *, cells, sheet->rows)
        width = MAX(width, g_utf8_strlen(cells[column], -1));
    return width ? (int)width + 2 : 0;
}

/* A server's table may be too wide for a terminal, and none of its columns can be cut. The columns that do
 * not fit go into another table below, which repeats the first column. */
static void add_wrapped(Page *page, Sheet sheet)
{
    for (int first = 1, end; sheet.alignment[first]; first = end) {
        int width = column_width(&sheet, 0) + column_width(&sheet, first);
        for (end = first + 1; sheet.alignment[end] && (width += column_width(&sheet, end)) <= PAGE_WIDTH;)
            end++;
        Sheet part = sheet_new(page, sheet.alignment);
        EACH(const char *, cells, sheet.rows) {
            const char **kept = sheet_add_blank(page, &part, "");
            kept[0] = cells[0];
            memcpy(kept + first, cells + first, (size_t)(end - first) * sizeof *kept);
        }
        if (first > 1)
            g_string_append_c(page->out, '\n');
        page_sheet(page, part);
    }
}

void page_sweeps(Page *page, const Result *result)
{
    EACH(const Sweep, sweep, result->sweeps) {
        page_paragraph(page, 0, "sweep    ", words_sweep_title(page, sweep));
        (sweep->server ? add_wrapped : page_sheet)(page, sheet_of_sweep(page, sweep));
        page_paragraph(page, 2, "", words_sweep_answer(page, result, sweep));
        if (sweep_recommended(sweep)) {
            g_string_append_c(page->out, '\n');
            page_lines(page, "    ", words_sweep_block(page, sweep));
        }
        g_string_append_c(page->out, '\n');
    }
}

static void add_matrix(Page *page, const Result *result)
{
    SlowdownMatrix matrix = matrix_of_slowdowns(page, result);
    if (matrix.rows->len < 2)
        return;
    int room = (PAGE_WIDTH - PAGE_LONGEST_NAME / 2) / (int)matrix.neighbours->len - 2;
    if (room < NARROWEST_COLUMN)
        return;
    char *alignment = pool_keep(page->pool, g_strnfill(matrix.neighbours->len + 1, 'r'), g_free);
    *alignment = 'l';
    Sheet sheet = sheet_new(page, alignment);
    const char **cells = sheet_add_blank(page, &sheet, "victim \\ beside");
    EACH(const char, name, matrix.neighbours)
        cells[name_index + 1] = pool_keep(page->pool, text_excerpt(name, room), g_free);
    EACH(const SlowdownRow, row, matrix.rows) {
        cells = sheet_add_blank(page, &sheet, row->alone->bench_case->label);
        for (guint i = 0; i < row->cells->len; i++)
            cells[i + 1] = words_matrix_cell(page, row->cells->pdata[i], "");
    }
    page_sheet(page, sheet);
    if (words_matrix_legend(result))
        page_paragraph(page, 2, "", words_matrix_legend(result));
    g_string_append_c(page->out, '\n');
}

void page_interference(Page *page, const Result *result)
{
    if (!result->slowdowns->len)
        return;
    page_paragraph(page, 0, "slowdown ", "beside a neighbour, over alone");
    add_matrix(page, result);
    page_sheet(page, sheet_of_slowdowns(page, result));
    page_paragraph(page, 2, "", words_slowdown_answer(page, result));
    g_string_append_c(page->out, '\n');
}
