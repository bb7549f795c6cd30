/* The text report's section on a fleet: how its nodes compare, and which to send back. */
#include "base/text.h"
#include "report/fleet.h"
#include "report/report.h"
#include "report/typesetter.h"
#include "report/words.h"

enum { MOST_IN_FULL = 12, MOST_SUSPECTS = 50, MOST_EVIDENCE = 6, MOST_BLAMED = 8, MOST_FIGURES = 8 };

/* The class of a figure is too long for a column, so it is printed as a heading above its rows. */
static void add_peers(Page *page, const Result *result)
{
    if (!result->peers->len)
        return;
    Sheet sheet = sheet_of_peers(page, result), narrow = sheet;
    size_t last_column = strlen(sheet.alignment) - 1;
    narrow.alignment = pool_printf(page->pool, "%.*s", (int)last_column, sheet.alignment);
    const int *widths = sheet_measure(page, &narrow);
    const char *last = "";
    EACH(const char *, cells, sheet.rows) {
        const char *class = cells_index ? cells[last_column] : "";
        if (!text_is(class, last))
            page_paragraph(page, 0, "", class);
        last = class;
        page_row(page, &narrow, widths, cells_index);
    }
    page_add(page, "\n");
}

static void add_suspect_details(Page *page, G_GNUC_UNUSED const Typesetter *typesetter, const Result *result,
                                const Suspect *suspect)
{
    EACH(const SuspectPart, blamed, suspect->parts)
        if (blamed_index < MOST_BLAMED)
            page_paragraph(page, 2, "part   ", words_part(page, blamed->part));
    if (suspect->parts->len > MOST_BLAMED)
        page_add(page, "         and %u more, in result.json\n", suspect->parts->len - MOST_BLAMED);
    EACH(const char, line, words_findings(page, suspect, MOST_EVIDENCE, true))
        page_paragraph(page, 2, "- ", line);
    Sheet figures = sheet_of_figures(page, suspect, MOST_FIGURES, true);
    if (figures.rows->len > 2) /* a single figure is already in the lines above */
        page_sheet(page, figures);
    EACH(const char, line, words_comparisons(page, result, suspect, 1, true))
        page_paragraph(page, 2, "peers  ", line);
    EACH(const Node, node, suspect->nodes) {
        const NodeInventory *inventory = suspect_inventory(result, suspect, node);
        const char *facts = inventory ? words_joined(page, words_inventory(page, inventory, true)) : "";
        if (*facts)
            page_paragraph(page, 2, "node   ", pool_printf(page->pool, "%s: %s", node_title(node), facts));
    }
    const GPtrArray *snapshots = words_snapshots(page, result, suspect);
    if (snapshots->len)
        page_add(page, "  log    %s\n", page_clean(page, snapshots->pdata[snapshots->len - 1]));
    if (suspect->logs->len)
        page_add(page, "  log    %s/%s\n", page->dir,
                 page_clean(page, ((SuspectLog *)suspect->logs->pdata[0])->path));
    page_add(page, "  repeat %s\n\n", page_clean(page, words_repeat(page, suspect)));
}

static void add_suspects(Page *page, const Result *result)
{
    EACH(const Suspect, suspect, result->suspects) {
        if (suspect_index == MOST_SUSPECTS)
            break;
        bool full = suspect_index < MOST_IN_FULL;
        page_paragraph(page, 0, "suspect  ",
                       pool_printf(page->pool, "%s%s", words_suspect(page, suspect),
                                   full ? "" : words_blamed_parts(page, suspect)));
        if (full)
            add_suspect_details(page, NULL, result, suspect);
    }
    if (result->suspects->len > MOST_SUSPECTS)
        page_add(page, "and %u more suspects, in result.json\n", result->suspects->len - MOST_SUSPECTS);
    if (result->suspects->len > MOST_IN_FULL)
        page_add(page, "report.html has the evidence against those, too.\n\n");
}

static void add_code(Page *page, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(page_clean(page, text), "\n", -1);
    for (char **line = lines; *line; line++)
        page_add(page, "  %s\n", *line);
}

static void add_actions(Page *page, const Result *result)
{
    const GPtrArray *actions = words_actions(page, result);
    EACH(const Action, action, actions) {
        page_paragraph(page, 0, "", action->sentence);
        add_code(page, action->commands);
    }
    if (actions->len)
        page_add(page, "\n");
}

void page_fleet(Page *page, const Result *result)
{
    add_peers(page, result);
    add_suspects(page, result);
    add_actions(page, result);
}

static void add_heading(Page *page, int level, const char *title)
{
    if (level < 4 && !g_str_has_suffix(page->out->str + MAX(page->out->len, 2) - 2, "\n\n"))
        page_add(page, "\n");
    page_paragraph(page, 0, "", title);
    if (level == 2)
        page_add(page, "%s\n", (char *)pool_keep(page->pool, g_strnfill(strlen(title), '-'), g_free));
}

static void add_paragraph(Page *page, const char *text)
{
    page_paragraph(page, 0, "", text);
}

static void add_list(Page *page, const GPtrArray *items)
{
    EACH(const char, item, items)
        page_paragraph(page, 2, "- ", item);
}

void page_acceptance(Page *page, const char *count, const GPtrArray *rulings)
{
    page_add(page, page->colour ? "\033[1m%s\033[0m\n" : "%s\n", count);
    add_list(page, rulings);
}

char *report_chain_terminal(const Chain *chain, bool colour)
{
    static const Typesetter typesetter = { add_heading, add_paragraph, add_list,
                                           page_sheet,  add_code,      add_suspect_details };
    Page page = page_begin("", colour);
    page_acceptance(&page, words_chain_acceptance(&page, chain), words_chain_rulings(&page, chain));
    page_paragraph(&page, 0, "", words_heading(&page, chain_first(chain)->result->record));
    typeset_chain(&page, &typesetter, chain);
    page_add(&page, "\nnodes    %s\nverdict  %s\n", words_chain_acceptance(&page, chain),
             page_verdict(&page, chain->verdict));
    return page_end(&page);
}

char *report_chain_text(const Chain *chain)
{
    return report_chain_terminal(chain, false);
}
