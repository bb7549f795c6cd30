/* A history for a terminal. */
#include "base/quantity.h"
#include "base/text.h"
#include "report/history.h"

#include <math.h>

enum { SPARK_WIDTH = 36, LONGEST_NODE = 16, MOST_NODES = 12, MOST_LINES = 6, MOST_SUSPECTS = 20 };

/* A line spans at least this share of its level, so that a steady figure looks flat. */
#define LEAST_SPAN 0.1

/* Each mark is the median of a few runs, and a blank where the node has none. */
static const char *sparkline(Page *page, const PastFigure *figure, const PastSeries *series)
{
    static const char *const marks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    guint runs = figure->runs->len, width = MIN(runs, SPARK_WIDTH), next = 0;
    g_autofree double *values = g_new(double, series->values->len);
    double medians[SPARK_WIDTH], least = NAN, most = NAN;
    for (guint mark = 0; mark < width; mark++) {
        guint count = 0;
        while (next < series->values->len && (guint64)past_value(series, next)->column * width / runs == mark)
            values[count++] = past_value(series, next++)->value;
        qsort(values, count, sizeof *values, compare_doubles);
        medians[mark] = count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
        least = fmin(least, medians[mark]);
        most = fmax(most, medians[mark]);
    }
    double middle = (least + most) / 2, span = fmax(most - least, LEAST_SPAN * fabs(middle)) ?: 1;
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint mark = 0; mark < width; mark++) {
        double height = 3.5 + 7 * (medians[mark] - middle) / span;
        g_string_append(line, isnan(height) ? " " : marks[lround(CLAMP(height, 0, 7))]);
    }
    return pool_text(page->pool, line->str);
}

static void add_series(Page *page, Sheet *sheet, const PastFigure *figure, const PastSeries *series)
{
    sheet_add(page, sheet, pool_keep(page->pool, text_excerpt(series->node, LONGEST_NODE), g_free),
              sparkline(page, figure, series),
              page_number(page, past_latest(series)->value / scale_of_figure(figure).divisor, PAGE_DIGITS),
              words_series_noise(page, series), words_series_change(page, series));
}

/* Returns whether some nodes were left out only for lack of room. */
static bool add_figure(Page *page, const History *history, const PastFigure *figure, GHashTable *nodes)
{
    bool few = nodes || figure->series->len <= MOST_NODES;
    Sheet sheet = sheet_new(page, "llrrr");
    sheet_add(page, &sheet, "", "", "latest", "noise", "change");
    if (figure->fleet)
        add_series(page, &sheet, figure, figure->fleet);
    guint shown = 0;
    EACH(const PastSeries, series, figure->series)
        if (few ? series_is_chosen(series, nodes) : (series->apart || !figure->fleet) && shown < MOST_NODES) {
            add_series(page, &sheet, figure, series);
            shown++;
        }
    if (nodes && !shown)
        return false;
    const char *unit = scale_of_figure(figure).unit;
    page_add(page, "\n");
    page_paragraph(page, 0, "",
                   pool_printf(page->pool, "%s%s%s, %s", words_figure(page, figure), *unit ? ", in " : "",
                               unit,
                               words_period(page, history, figure->runs->pdata[0],
                                            figure->runs->pdata[figure->runs->len - 1])));
    sheet_trim(&sheet);
    page_sheet(page, sheet);
    return !few && shown < figure->series->len;
}

static void add_changes(Page *page, const History *history)
{
    EACH(const ChangeSection, section, sections_of_changes(page, history)) {
        page_add(page, "\n%s\n", section->title);
        if (section->note)
            page_paragraph(page, 2, "", section->note);
        EACH(const LevelChange, change, section->changes) {
            page_paragraph(page, 2, "", words_change_title(page, history, change));
            EACH(const char, line, words_change_lines(page, history, change, MOST_LINES))
                page_paragraph(page, 4, "- ", line);
        }
    }
}

char *report_history_text(const History *history, GHashTable *nodes)
{
    Page page = page_begin("", false);
    page_paragraph(&page, 0, "history      ", words_history_span(&page, history));
    page_paragraph(&page, 0, "verdicts     ", words_history_verdicts(&page, history));
    EACH(const LeftOut, each, history->left_out)
        page_paragraph(&page, 0, "left out     ", pool_printf(page.pool, "%s: %s", each->path, each->why));
    bool abridged = false;
    EACH(const PastFigure, figure, history->figures)
        abridged |= add_figure(&page, history, figure, nodes);
    if (abridged)
        page_add(&page, "\nTo plot the other nodes, add --nodes all, or -o history.html.\n");
    add_changes(&page, history);
    if (history->revision_changes->len) {
        page_add(&page, "\n" REVISIONS_TITLE "\n");
        page_paragraph(&page, 2, "", REVISIONS_NOTE);
    }
    EACH(const RevisionChange, change, history->revision_changes)
        page_paragraph(&page, 2, "- ", words_revision_change(&page, history, change));
    if (history->suspects->len)
        page_add(&page, "\nRepeated suspects\n");
    EACH(const RepeatSuspect, suspect, history->suspects)
        if (suspect_index < MOST_SUSPECTS)
            page_paragraph(&page, 2, "- ", words_repeat_suspect(&page, history, suspect));
    if (history->suspects->len > MOST_SUSPECTS)
        page_add(&page, "  - and %u more, which are in the JSON\n", history->suspects->len - MOST_SUSPECTS);
    page_add(&page, "\n");
    if (history->figures->len)
        page_paragraph(&page, 0, "not covered  ", words_history_limits(&page, history));
    page_paragraph(&page, 0, "found        ", words_history_answer(&page, history));
    return page_end(&page);
}
