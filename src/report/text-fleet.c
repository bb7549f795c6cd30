/* The text report's section on a fleet: how its nodes compare, and which to send back. */
#include "base/text.h"
#include "report/fleet.h"
#include "report/words.h"

enum { MOST_SUSPECTS = 50, MOST_EVIDENCE = 6 };

static void add_peers(Page *page, const Result *result)
{
    if (!result->peers->len)
        return;
    Sheet sheet = sheet_new(page, "lrrrrl");
    sheet_add(page, &sheet, "", "cases", "least", "median", "most", "unit");
    EACH(const Peers, peers, result->peers)
        sheet_add(page, &sheet, peers->metric, pool_printf(page->pool, "%u", peers->count),
                  page_number(page, peers->least, PAGE_DIGITS), page_number(page, peers->median, PAGE_DIGITS),
                  page_number(page, peers->most, PAGE_DIGITS), peers->unit);
    const int *widths = sheet_measure(page, &sheet);
    const char *last = NULL;
    page_row(page, &sheet, widths, 0);
    EACH(const Peers, peers, result->peers) {
        if (!text_is(peers->class, last))
            page_paragraph(page, 0, "", peers->class);
        last = peers->class;
        page_row(page, &sheet, widths, peers_index + 1);
    }
    page_add(page, "\n");
}

static void add_suspect(Page *page, const Suspect *suspect, const json_t *serials)
{
    page_paragraph(page, 0, "suspect  ", words_suspect(page, suspect));
    const GPtrArray *lines = words_findings(page, suspect, serials, MOST_EVIDENCE);
    EACH(const char, line, lines)
        page_paragraph(page, 2, "- ", line);
    const Attempt *failed =
        suspect->evidence->len ? ((CaseResult *)suspect->evidence->pdata[0])->evidence : NULL;
    if (failed && failed->log)
        page_add(page, "  log: %s/%s\n", page->dir, page_clean(page, failed->log));
}

static void add_errands(Page *page, const Result *result)
{
    const GPtrArray *errands = words_errands(page, result);
    EACH(const Errand, errand, errands) {
        page_paragraph(page, 0, "", errand->sentence);
        g_auto(GStrv) lines = g_strsplit(page_clean(page, errand->commands), "\n", -1);
        for (char **line = lines; *line; line++)
            page_add(page, "  %s\n", *line);
    }
    if (errands->len)
        page_add(page, "\n");
}

void page_fleet(Page *page, const Result *result)
{
    add_peers(page, result);
    json_auto_t *serials = fleet_serials(result);
    EACH(const Suspect, suspect, result->suspects)
        if (suspect_index < MOST_SUSPECTS)
            add_suspect(page, suspect, serials);
    if (result->suspects->len > MOST_SUSPECTS)
        page_add(page, "and %u more suspects, in result.json\n", result->suspects->len - MOST_SUSPECTS);
    if (result->suspects->len)
        page_add(page, "\n");
    add_errands(page, result);
}
