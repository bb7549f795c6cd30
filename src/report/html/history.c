/* A history as one page. */
#include "base/text.h"
#include "report/html/history-plots.h"
#include "report/html/html.h"

enum { MOST_LINES = 40, MOST_LISTED = 200, MOST_PLOTTED_NODES = 256 };

static void add_changes(Page *page, const History *history)
{
    EACH(const ChangeSection, section, sections_of_changes(page, history)) {
        html_heading(page, section->title);
        if (section->note)
            html_text(page, "p", section->note);
        EACH(const LevelChange, change, section->changes) {
            guint figure = 0;
            g_ptr_array_find(history->figures, ((FigureChange *)change->figures->pdata[0])->figure, &figure);
            page_add(page, "<h3>%s <a class=plot href=\"#figure%u\">plot</a></h3>\n",
                     page_markup(page, words_change_title(page, history, change)), figure);
            html_list(page, words_change_lines(page, history, change, MOST_LINES), G_MAXUINT);
        }
    }
}

static void add_items(Page *page, const char *title, const GPtrArray *items)
{
    if (items->len == 0)
        return;
    html_heading(page, title);
    page_add(page, "<ul>\n");
    EACH(const char, item, items)
        if (item_index < MOST_LISTED)
            html_text(page, "li", item);
    if (items->len > MOST_LISTED)
        page_add(page, "<li>and %u more, which are in the JSON</li>\n", items->len - MOST_LISTED);
    page_add(page, "</ul>\n");
}

static void add_revision_changes(Page *page, const History *history)
{
    GPtrArray *lines = pool_array(page->pool);
    EACH(const RevisionChange, change, history->revision_changes)
        g_ptr_array_add(lines, (void *)words_revision_change(page, history, change));
    add_items(page, REVISIONS_TITLE, lines);
    if (lines->len)
        html_text(page, "p", REVISIONS_NOTE);
}

/* Each figure's nodes start closed, which spares the browser from drawing thousands of plots. */
static void add_figure(Page *page, const PastFigure *figure, guint number, GHashTable *nodes)
{
    GPtrArray *shown = pool_array(page->pool);
    guint chosen = 0;
    for (int apart = 1; apart >= 0; apart--)
        EACH(PastSeries, series, figure->series)
            if (series->apart == apart && series_is_chosen(series, nodes) && chosen++ < MOST_PLOTTED_NODES)
                g_ptr_array_add(shown, series);
    page_add(page, "<section id=figure%u>", number);
    history_plot_figure(page, figure);
    if (figure->series->len > 1 && shown->len) {
        page_add(page, "<details%s><summary>Each of %u, with its latest value</summary>",
                 nodes ? " open" : "", chosen);
        history_plot_nodes(page, figure, shown);
        if (chosen > shown->len)
            page_add(page,
                     "<p class=note>To plot the other %u, name them with <code>seatrial history "
                     "--nodes</code>.</p>",
                     chosen - shown->len);
        page_add(page, "</details>");
    }
    page_add(page, "</section>\n");
}

static void add_runs(Page *page, const History *history)
{
    Sheet sheet = sheet_new(page, "llll");
    sheet_add(page, &sheet, "date", "suite", "verdict", "run");
    EACH(const PastRun, run, history->runs)
        sheet_add(page, &sheet, words_run_date(page, history, run), run->suite,
                  run->finished ? verdict_name(run->verdict) : "unfinished", run->path);
    html_heading(page, "The runs");
    html_sheet(page, sheet);
}

char *report_history_html(const History *history, GHashTable *nodes)
{
    Page page = page_begin("", false);
    GPtrArray *suspects = pool_array(page.pool), *left_out = pool_array(page.pool);
    EACH(const RepeatSuspect, suspect, history->suspects)
        g_ptr_array_add(suspects, (void *)words_repeat_suspect(&page, history, suspect));
    EACH(const LeftOut, each, history->left_out)
        g_ptr_array_add(left_out, pool_printf(page.pool, "%s: %s", each->path, each->why));
    html_begin(&page, pool_printf(page.pool, "History: %s", words_history_span(&page, history)));
    page_add(&page,
             "<header class=%s>\n<h1>History</h1>\n<p class=score>Found: %s.</p>\n<p>%s: %s.</p>\n"
             "<p class=note>Not covered: %s.</p>\n</header>\n",
             history->changes->len || history->revision_changes->len || suspects->len || !history->searched
                 ? "inconclusive"
                 : "pass",
             words_history_answer(&page, history), page_markup(&page, words_history_span(&page, history)),
             words_history_verdicts(&page, history), words_history_limits(&page, history));
    add_changes(&page, history);
    add_revision_changes(&page, history);
    add_items(&page, "Repeated suspects", suspects);
    add_items(&page, "Left out", left_out);
    html_heading(&page, "Each figure");
    page_add(
        &page,
        "<p class=note>A thin line joins the runs, which are evenly spaced, and a thick one is their level. "
        "An "
        "upright line marks a change, and is dotted if the test changed too. For a fleet, the shading holds "
        "eight nodes in ten.</p>\n<div class=history>\n");
    EACH(const PastFigure, figure, history->figures)
        add_figure(&page, figure, figure_index, nodes);
    page_add(&page, "</div>\n");
    add_runs(&page, history);
    return html_end(&page);
}
