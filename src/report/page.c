#include "report/page.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

const char *page_clean(Page *page, const char *text)
{
    return pool_keep(page->pool, text_printable(text, strlen(text)), g_free);
}

const char *page_short(Page *page, const char *text)
{
    return pool_keep(page->pool, text_excerpt(text ? text : "", PAGE_LONGEST_NAME), g_free);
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

void page_paragraph(Page *page, int indent, const char *label, const char *text)
{
    size_t column = (size_t)indent + strlen(label);
    g_string_append_printf(page->out, "%*s%s", indent, "", label);
    text_fold(page->out, page_clean(page, text), column, column, PAGE_WIDTH);
}

Table table_new(Page *page, const char *alignment)
{
    return (Table){ alignment, pool_alloc(page->pool, strlen(alignment) * sizeof(int)) };
}

void table_measure(Table *table, const char *const *cells)
{
    for (int i = 0; table->alignment[i]; i++)
        table->widths[i] = MAX(table->widths[i], (int)g_utf8_strlen(cells[i], -1));
}

void table_add(Page *page, const Table *table, const char *const *cells)
{
    for (int i = 0; table->alignment[i]; i++) {
        int padding = table->widths[i] - (int)g_utf8_strlen(cells[i], -1), right = table->alignment[i] == 'r';
        if (table->widths[i])
            g_string_append_printf(page->out, "  %*s%s%*s", right ? padding : 0, "", cells[i],
                                   right ? 0 : padding, "");
    }
    while (page->out->str[page->out->len - 1] == ' ')
        g_string_truncate(page->out, page->out->len - 1);
    g_string_append_c(page->out, '\n');
}

void page_table(Page *page, const char *alignment, const GPtrArray *rows)
{
    Table table = table_new(page, alignment);
    EACH(const char *, cells, rows)
        table_measure(&table, cells);
    EACH(const char *, cells, rows)
        table_add(page, &table, cells);
}
