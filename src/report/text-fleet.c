/* The text report's section on a fleet: how its nodes compare, and which to send back. */
#include "base/text.h"
#include "report/fleet.h"
#include "report/page.h"

enum { MOST_SUSPECTS = 50, MOST_EVIDENCE = 6, MOST_SERIALS = 2 };

static void add_peers(Page *page, const Result *result)
{
    Table table = table_new(page, "lrrrrl");
    GPtrArray *rows = pool_array(page->pool);
    const char *titles[] = { "", "cases", "least", "median", "most", "unit" }, *last = NULL;
    table_measure(&table, titles);
    EACH(const Peers, peers, result->peers) {
        const char *cells[] = { page_short(page, peers->metric),
                                pool_printf(page->pool, "%u", peers->count),
                                page_number(page, peers->least, PAGE_DIGITS),
                                page_number(page, peers->median, PAGE_DIGITS),
                                page_number(page, peers->most, PAGE_DIGITS),
                                page_short(page, peers->unit) };
        table_measure(&table, cells);
        g_ptr_array_add(rows, memcpy(pool_alloc(page->pool, sizeof cells), cells, sizeof cells));
    }
    EACH(const Peers, peers, result->peers) {
        if (!last)
            table_add(page, &table, titles);
        if (!text_is(peers->class, last))
            page_paragraph(page, 0, "", peers->class);
        last = peers->class;
        table_add(page, &table, rows->pdata[peers_index]);
    }
    if (last)
        g_string_append_c(page->out, '\n');
}

static void add_serials(Page *page, const char *node, json_t *serials)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *key;
    json_t *value;
    json_object_foreach(serials, key, value)
        if (json_string_length(value))
            g_string_append_printf(text, "%s%s %s", text->len ? "; " : "", key, json_string_value(value));
    json_object_foreach(json_at(serials, "gpus"), key, value)
        g_string_append_printf(text, "%s%s%s%s", text->len ? "; " : "", key,
                               json_is_string(value) ? " serial " : "",
                               json_is_string(value) ? json_string_value(value) : "");
    if (text->len)
        page_paragraph(page, 2, "", pool_printf(page->pool, "%s is %s", node, text->str));
}

static void add_suspect(Page *page, const Suspect *suspect, const json_t *serials)
{
    page_paragraph(page, 0, "suspect  ",
                   pool_printf(page->pool, "%s %s: %s", suspect_kind_name(suspect->kind), suspect->name,
                               suspect->conclusion));
    EACH(const CaseResult, each, suspect->evidence) {
        if (each_index == MOST_EVIDENCE)
            break;
        const char *finding = each->standing.complaint ? each->standing.complaint
                              : each->standing.sound   ? "sound"
                                                       : "not measured";
        page_paragraph(page, 2, "- ", pool_printf(page->pool, "%s: %s", each->of->label, finding));
        if (each->evidence && each->evidence->log)
            g_string_append_printf(page->out, "    log: %s/%s\n", page->dir,
                                   page_clean(page, each->evidence->log));
    }
    EACH(const Target, node, suspect->nodes->len <= MOST_SERIALS ? suspect->nodes : NULL)
        if (node->name)
            add_serials(page, node->name, json_object_get(serials, node->name));
}

void page_fleet(Page *page, const Result *result)
{
    add_peers(page, result);
    if (!result->suspects->len)
        return;
    json_auto_t *serials = fleet_serials(result), *commands = fleet_cordon_commands(result);
    EACH(const Suspect, suspect, result->suspects)
        if (suspect_index < MOST_SUSPECTS)
            add_suspect(page, suspect, serials);
    if (result->suspects->len > MOST_SUSPECTS)
        g_string_append_printf(page->out, "and %u more suspects, in result.json\n",
                               result->suspects->len - MOST_SUSPECTS);
    if (json_array_size(commands))
        g_string_append(page->out, "\nseatrial has changed no node. To keep work off the bad ones:\n");
    for (size_t i = 0; i < json_array_size(commands); i++)
        g_string_append_printf(page->out, "  %s\n",
                               page_clean(page, json_string_value(json_array_get(commands, i))));
    g_autofree char *again =
        text_shell_words((const char *const[]){ "seatrial", "run", "--retest", page->dir, NULL });
    g_string_append_printf(page->out, "%sTo test just the suspects again:\n  %s\n\n",
                           json_array_size(commands) ? "" : "\n", again);
}
