/* Headings, lists and tables. */
#include "report/html/html.h"

/* A longer table starts closed, which spares the browser from laying it out. */
enum { MOST_OPEN_ROWS = 120 };
enum { MOST_ITEMS = 100 };

void html_text(Page *page, const char *element, const char *text)
{
    page_add(page, "<%s>%s</%s>\n", element, page_markup(page, text), element);
}

void html_heading(Page *page, const char *title)
{
    html_text(page, "h2", title);
}

void html_left_out(Page *page, guint count, const char *what)
{
    if (count)
        page_add(page, "<p class=note>%u more %s are in result.json.</p>\n", count, what);
}

void html_list(Page *page, const GPtrArray *items, guint most)
{
    page_add(page, "<ul>\n");
    EACH(const char, item, items)
        if (item_index < most)
            html_text(page, "li", item);
    page_add(page, "</ul>\n");
    html_left_out(page, items->len - MIN(items->len, most), "like these");
}

const char *html_sign(Verdict verdict)
{
    static const char *const signs[] = { "✓", "≈", "?", "✕" };
    return signs[verdict];
}

const char *html_verdict(Page *page, Verdict verdict)
{
    return pool_printf(page->pool, "<b class=%s>%s %s</b>", verdict_name(verdict), html_sign(verdict),
                       verdict_name(verdict));
}

void html_sheet(Page *page, Sheet sheet)
{
    if (sheet.rows->len < 2)
        return;
    bool *shown = pool_alloc(page->pool, strlen(sheet.alignment) * sizeof *shown),
         closed = sheet.rows->len > MOST_OPEN_ROWS;
    for (int i = 0; sheet.alignment[i]; i++)
        shown[i] = sheet_has_column(&sheet, i);
    if (closed)
        page_add(page, "<details><summary>A table of %u rows</summary>", sheet.rows->len - 1);
    page_add(page, "<div class=scroll><table class=sortable>");
    EACH(const char *, cells, sheet.rows) {
        page_add(page, "%s<tr>", cells_index == 0 ? "<thead>" : cells_index == 1 ? "<tbody>" : "");
        for (int i = 0; sheet.alignment[i]; i++)
            if (shown[i])
                page_add(page, cells_index ? "<td%s>%s" : "<th%s><button>%s</button>",
                         sheet.alignment[i] == 'r' ? " class=r" : "", page_markup(page, cells[i]));
        page_add(page, "\n");
    }
    page_add(page, "</table></div>%s\n", closed ? "</details>" : "");
    html_left_out(page, sheet.left_out, "cases");
}

static void add_heading(Page *page, int level, const char *title)
{
    html_text(page, pool_printf(page->pool, "h%d", level), title);
}

static void add_paragraph(Page *page, const char *text)
{
    html_text(page, "p", text);
}

static void add_list(Page *page, const GPtrArray *items)
{
    if (items->len)
        html_list(page, items, MOST_ITEMS);
}

static void add_code(Page *page, const char *text)
{
    html_text(page, "pre", text);
}

const Typesetter html_typesetter = { add_heading, add_paragraph, add_list,
                                     html_sheet,  add_code,      typeset_suspect_details };
