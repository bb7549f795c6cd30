/* The text report's sections on sweeps and neighbours. */
#include "report/words.h"

enum { NARROWEST_COLUMN = 5 };

void page_sweeps(Page *page, const Result *result)
{
    EACH(const Sweep, sweep, result->sweeps) {
        page_paragraph(page, 0, "sweep    ", words_sweep_title(page, sweep));
        page_sheet(page, sheet_of_sweep(page, sweep));
        page_paragraph(page, 2, "", words_sweep_answer(page, result, sweep));
        if (sweep->recommended) {
            g_string_append_c(page->out, '\n');
            page_lines(page, "    ", words_sweep_block(page, sweep));
        }
        g_string_append_c(page->out, '\n');
    }
}

void page_interference(Page *page, const Result *result)
{
    if (!result->slowdowns->len)
        return;
    page_paragraph(page, 0, "slowdown ", "beside a neighbour, over alone");
    int room = (PAGE_WIDTH - PAGE_LONGEST_NAME / 2) / (int)result->record->suite->workloads->len - 2;
    Sheet matrix = sheet_of_matrix(page, result, MAX(room, NARROWEST_COLUMN));
    if (room >= NARROWEST_COLUMN && matrix.rows->len > 2) {
        page_sheet(page, matrix);
        g_string_append_c(page->out, '\n');
    }
    page_sheet(page, sheet_of_slowdowns(page, result));
    page_paragraph(page, 2, "", words_slowdown_answer(page, result));
    g_string_append_c(page->out, '\n');
}
