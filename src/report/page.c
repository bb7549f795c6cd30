#include "report/page.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/names.h"

#include <math.h>

enum { NARROWEST = 8, NEARBY_ROWS = 20 };

Page page_begin(const char *dir, bool colour)
{
    return (Page){ g_string_new(NULL), colour, dir, pool_new() };
}

char *page_end(Page *page)
{
    pool_free(page->pool);
    return g_string_free(page->out, FALSE);
}

void page_add(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(page->out, format, arguments);
    va_end(arguments);
}

const char *page_clean(Page *page, const char *text)
{
    return pool_keep(page->pool, text_printable(text, strlen(text)), g_free);
}

const char *page_markup(Page *page, const char *text)
{
    g_autofree char *clean = text_printable(text, strlen(text));
    for (char *at = clean; (at = strstr(at, "\xef\xbf")); at++)
        if ((guchar)at[2] >= 0xbe) /* XML has no U+FFFE or U+FFFF */
            at[2] = '\xbd';
    return pool_keep(page->pool, g_markup_escape_text(clean, -1), g_free);
}

const char *page_verdict(Page *page, Verdict verdict)
{
    static const char *const colours[] = { "32", "33", "33", "31" };
    return page->colour
               ? pool_printf(page->pool, "\033[1;%sm%s\033[0m", colours[verdict], verdict_name(verdict))
               : verdict_name(verdict);
}

const char *page_number(Page *page, double value, int digits)
{
    return isnan(value) ? "" : pool_text(page->pool, number_rounded(value, digits).text);
}

const char *page_range(Page *page, Interval interval, int digits)
{
    if (isnan(interval.low + interval.high))
        return "";
    return pool_printf(page->pool, "%s to %s", number_rounded(interval.low, digits).text,
                       number_rounded(interval.high, digits).text);
}

const char *page_interval(Page *page, const MetricResult *metric, Interval interval, int digits)
{
    bool vague = metric ? metric_is_vague(metric, interval) : interval_is_vague(interval);
    return vague ? "too few runs" : page_range(page, interval, digits);
}

void page_paragraph(Page *page, int indent, const char *label, const char *text)
{
    size_t column = (size_t)indent + strlen(label);
    g_string_append_printf(page->out, "%*s%s", indent, "", label);
    text_fold(page->out, page_clean(page, text), column, column, PAGE_WIDTH);
}

void page_lines(Page *page, const char *prefix, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(page_clean(page, text), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_strdelimit(*line, "\t", ' ');
        for (const char *at = *line; at == *line || *at;) {
            const char *end = at;
            for (size_t room = PAGE_WIDTH - strlen(prefix); room && *end; room--)
                end = g_utf8_next_char(end);
            page_add(page, "%s%.*s\n", prefix, (int)(end - at), at);
            if (!*(at = end))
                break;
        }
    }
}

Sheet sheet_new(Page *page, const char *alignment)
{
    return (Sheet){ alignment, pool_array(page->pool) };
}

const char **sheet_add_blank(Page *page, Sheet *sheet, const char *filler)
{
    const char **cells = pool_alloc(page->pool, strlen(sheet->alignment) * sizeof *cells);
    for (int i = 0; sheet->alignment[i]; i++)
        cells[i] = filler;
    g_ptr_array_add(sheet->rows, cells);
    return cells;
}

void sheet_add(Page *page, Sheet *sheet, ...)
{
    const char **cells = sheet_add_blank(page, sheet, "");
    va_list texts;
    va_start(texts, sheet);
    for (int i = 0; sheet->alignment[i]; i++)
        cells[i] = va_arg(texts, const char *) ?: "";
    va_end(texts);
}

static bool is_filled(const Sheet *sheet, int column, guint first_row)
{
    for (guint row = first_row; row < sheet->rows->len; row++)
        if (*((const char **)sheet->rows->pdata[row])[column])
            return true;
    return false;
}

void sheet_trim(Sheet *sheet)
{
    for (int i = 0; sheet->alignment[i]; i++)
        if (!is_filled(sheet, i, 1))
            ((const char **)sheet->rows->pdata[0])[i] = "";
}

bool sheet_has_column(const Sheet *sheet, int column)
{
    return is_filled(sheet, column, 0);
}

int *sheet_measure(Page *page, const Sheet *sheet)
{
    int *widths = pool_alloc(page->pool, strlen(sheet->alignment) * sizeof *widths), total = 0;
    for (int i = 0; sheet->alignment[i]; i++) {
        EACH(const char *, cells, sheet->rows)
            widths[i] = MAX(widths[i], (int)MIN(g_utf8_strlen(cells[i], -1), PAGE_WIDTH));
        total += widths[i] ? widths[i] + 2 : 0;
    }
    for (; total > PAGE_WIDTH; total--) {
        int widest = 0;
        for (int i = 0; sheet->alignment[i]; i++)
            if (sheet->alignment[i] == 'l' && widths[i] > widths[widest])
                widest = i;
        widths[widest] -= widths[widest] > NARROWEST;
    }
    return widths;
}

/* A cell that is too long keeps the part that tells it from the most similar cell nearby. The caller frees
 * it. */
static char *fit_cell(const Sheet *sheet, guint row, int column, size_t width)
{
    const char *cell = ((const char **)sheet->rows->pdata[row])[column];
    if (strlen(cell) <= width)
        return text_excerpt(cell, width);
    size_t differs_at = 0;
    for (guint i = row - MIN(row, NEARBY_ROWS); i < MIN(sheet->rows->len, row + NEARBY_ROWS); i++)
        differs_at =
            MAX(differs_at, names_shared_start(cell, ((const char **)sheet->rows->pdata[i])[column]));
    return name_shorten(cell, width, differs_at);
}

void page_row(Page *page, const Sheet *sheet, const int *widths, guint row)
{
    for (int i = 0; sheet->alignment[i]; i++) {
        if (!widths[i])
            continue;
        g_autofree char *cell = fit_cell(sheet, row, i, (size_t)widths[i]);
        int padding = widths[i] - (int)g_utf8_strlen(cell, -1), right = sheet->alignment[i] == 'r';
        page_add(page, "  %*s%s%*s", right ? padding : 0, "", cell, right ? 0 : padding, "");
    }
    while (page->out->len && page->out->str[page->out->len - 1] == ' ')
        g_string_truncate(page->out, page->out->len - 1);
    g_string_append_c(page->out, '\n');
}

void page_sheet(Page *page, Sheet sheet)
{
    const int *widths = sheet_measure(page, &sheet);
    for (guint row = 0; row < sheet.rows->len; row++)
        page_row(page, &sheet, widths, row);
}
