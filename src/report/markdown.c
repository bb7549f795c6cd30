/* Markdown in GitHub's dialect, for a ticket or a pull request. */
#include "base/text.h"
#include "report/claims.h"
#include "report/report.h"
#include "report/typesetter.h"
#include "report/words.h"

enum { MOST_ROWS = 200, MOST_ITEMS = 50 };

/* TEXT never starts a line, so only the characters that have a meaning within a line are escaped. */
static const char *escaped(Page *page, const char *text)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *start = page_clean(page, text), *c = start; *c; c++) {
        bool within_word = *c == '_' && c > start && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        if (strchr("\\`*_[]<>|&~#!$@", *c) && !within_word)
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c == '\n' ? ' ' : *c);
    }
    return pool_text(page->pool, out->str);
}

/* The block is indented and not fenced, since the text itself could close a fence. */
static void add_code(Page *page, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(page_clean(page, text), "\n", -1);
    for (char **line = lines; *line; line++)
        page_add(page, "    %s\n", *line);
    page_add(page, "\n");
}

static void add_sheet(Page *page, Sheet sheet)
{
    if (sheet.rows->len > 1)
        EACH(const char *, cells, sheet.rows) {
            for (int i = 0; sheet.alignment[i]; i++)
                if (sheet_has_column(&sheet, i))
                    page_add(page, "| %s ", escaped(page, cells[i]));
            for (int i = 0; !cells_index && sheet.alignment[i]; i++)
                if (sheet_has_column(&sheet, i))
                    page_add(page, "%s---%s", i ? "|" : "|\n|", sheet.alignment[i] == 'r' ? ":" : "");
            page_add(page, "|\n");
        }
    if (sheet.left_out)
        page_add(page, "\n%u more cases are in result.json.\n", sheet.left_out);
    page_add(page, "\n");
}

static void add_list(Page *page, const char *title, const GPtrArray *items)
{
    if (title && items->len)
        page_add(page, "## %s\n\n", title);
    EACH(const char, item, items)
        if (item_index < MOST_ITEMS)
            page_add(page, "- %s\n", escaped(page, item));
    if (items->len > MOST_ITEMS)
        page_add(page, "- and %u more, in result.json\n", items->len - MOST_ITEMS);
    if (items->len)
        page_add(page, "\n");
}

static void add_heading(Page *page, int level, const char *title)
{
    page_add(page, "%.*s %s\n\n", level, "####", escaped(page, title));
}

static void add_paragraph(Page *page, const char *text)
{
    page_add(page, "%s\n\n", escaped(page, text));
}

static void add_items(Page *page, const GPtrArray *items)
{
    add_list(page, NULL, items);
}

static const Typesetter typesetter = { add_heading, add_paragraph, add_items,
                                       add_sheet,   add_code,      typeset_suspect_details };

static void add_suspects(Page *page, const Result *result)
{
    EACH(const Suspect, suspect, result->suspects) {
        if (suspect_index == MOST_ITEMS)
            break;
        page_add(page, "%s### Suspect %s\n\n", suspect_index ? "" : "## Suspects\n\n",
                 escaped(page, words_suspect(page, suspect)));
        typeset_suspect_details(page, &typesetter, result, suspect);
    }
    if (result->suspects->len > MOST_ITEMS)
        page_add(page, "%u more suspects are in result.json.\n\n", result->suspects->len - MOST_ITEMS);
    EACH(const Action, action, words_actions(page, result)) {
        page_add(page, "%s%s\n\n", action_index ? "" : "## Service\n\n", escaped(page, action->sentence));
        if (*action->commands)
            add_code(page, action->commands);
    }
}

static void add_studies(Page *page, const Result *result)
{
    typeset_contrasts(page, &typesetter, result);
    EACH(const Sweep, sweep, result->sweeps) {
        page_add(page, "## Sweep of %s\n\n", escaped(page, words_sweep_title(page, sweep)));
        add_sheet(page, sheet_of_sweep(page, sweep));
        page_add(page, "%s\n\n", escaped(page, words_sweep_answer(page, result, sweep)));
        if (sweep_recommended(sweep))
            add_code(page, words_sweep_block(page, sweep));
    }
    if (result->slowdowns->len) {
        page_add(page, "## Slowdown beside a neighbour\n\n");
        add_sheet(page, sheet_of_slowdowns(page, result));
    }
    add_suspects(page, result);
}

static void add_failures(Page *page, const Result *result)
{
    const GPtrArray *cases = cases_worst_first(result, page->pool);
    GHashTable *of_suspects = cases_of_suspects(result, page->pool);
    guint count = 0;
    EACH(const CaseResult, each, cases) {
        if (!case_has_trouble(each) || each->standing.repeats_reason ||
            g_hash_table_contains(of_suspects, each) || count++ >= MOST_ITEMS)
            continue;
        page_add(page, "## %s: %s\n\nReason: %s\n\n", escaped(page, each->bench_case->label),
                 verdict_name(each->verdict), escaped(page, each->reason));
        if (each->evidence && each->evidence->tail)
            add_code(page, each->evidence->tail);
    }
}

static void add_fleet_opening(Page *page, const char *count, const GPtrArray *rulings, Verdict verdict,
                              const Record *record)
{
    page_add(page, "# %s\n\n**Verdict: %s**%s. The run: %s.\n\n", count, verdict_name(verdict),
             record->ended ? "" : " (the run is unfinished)", escaped(page, words_heading(page, record)));
    add_list(page, NULL, rulings);
}

char *report_chain_markdown(const Chain *chain)
{
    Page page = page_begin("", false);
    add_fleet_opening(&page, words_chain_acceptance(&page, chain), words_chain_rulings(&page, chain),
                      chain->verdict, chain_first(chain)->result->record);
    typeset_chain(&page, &typesetter, chain);
    g_string_truncate(page.out, page.out->len - 1);
    return page_end(&page);
}

char *report_markdown(const Result *result, const char *dir)
{
    Page page = page_begin(dir, false);
    if (result->acceptance) {
        add_fleet_opening(&page, words_acceptance(&page, result),
                          words_rulings(&page, result->acceptance, result), result->verdict, result->record);
        if (shows_score(result))
            page_add(&page, "Score: %s.\n\n", words_score(&page, result));
        add_list(&page, "What to do next", words_advice(&page, result));
        if (result->peers->len) {
            add_heading(&page, 2, "Figures");
            add_sheet(&page, sheet_of_peers(&page, result));
        }
    } else {
        page_add(&page, "# %s\n\n**Verdict: %s**%s. Score: %s.\n\n",
                 escaped(&page, words_heading(&page, result->record)), verdict_name(result->verdict),
                 words_verdict_note(&page, result), words_score(&page, result));
        add_list(&page, NULL, words_advice(&page, result));
        add_sheet(&page, sheet_of_cases(&page, result, MOST_ROWS));
        add_paragraph(&page, WORDS_OF_INTERVALS);
    }
    if (words_per_core(&page, result))
        page_add(&page, "Score per core: %s.\n\n", escaped(&page, words_per_core(&page, result)));
    if (words_per_watt(&page, result))
        page_add(&page, "Score per watt: %s.\n\n", escaped(&page, words_per_watt(&page, result)));
    if (words_tags(&page, result))
        page_add(&page, "Tags: %s.\n\n", escaped(&page, words_tags(&page, result)));
    if (words_granted(&page, result))
        page_add(&page, "Granted: %s.\n\n", words_granted(&page, result));
    add_studies(&page, result);
    add_failures(&page, result);
    add_list(&page, "What the verdict covers",
             claims_clauses(result->all_claims, CLAIM_HELD, "case", page.pool));
    add_list(&page, "Not covered", claims_clauses(result->all_claims, CLAIM_NOT_COVERED, "case", page.pool));
    add_list(&page, "Warnings", words_warnings(result, page.pool));
    g_string_truncate(page.out, page.out->len - 1);
    return page_end(&page);
}
