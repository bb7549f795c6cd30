/* The words about what to do with a fleet's nodes. */
#include "base/text.h"
#include "report/fleet.h"
#include "report/words.h"

/* A retest that --only has narrowed lacks the other stages, so the next one starts from the run before it. */
const char *words_retest(Page *page, const Result *result)
{
    const json_t *earlier = json_at(result->record->suite->fleet.retest, "earlier");
    const char *before = json_string_value(json_array_get(earlier, json_array_size(earlier) - 1)),
               *dir = before && result->record->header.partial ? before : page->dir;
    return pool_keep(page->pool, text_shell_words(WORDS("seatrial", "run", "--retest", dir)), g_free);
}

static void add_action(Page *page, GPtrArray *actions, const char *sentence, const json_t *commands)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    EACH_JSON(command, commands)
        g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", json_string_value(command));
    Action *action = pool_alloc(page->pool, sizeof *action);
    *action = (Action){ sentence, pool_text(page->pool, lines->str) };
    g_ptr_array_add(actions, action);
}

/* Whether to suggest a retest of the nodes that were not judged. That helps only if some nodes were accepted,
 * which shows that the set-up works. */
static bool is_worth_a_retest(const Result *result)
{
    const Acceptance *acceptance = result->acceptance;
    EACH(const NodeRuling, ruling, acceptance ? acceptance->counted : NULL)
        if (ruling->objection)
            return acceptance_count(acceptance, NODE_ACCEPTED) > 0;
    return false;
}

/* The command that reports on a run and all its retests. It names each earlier run by the path that its
 * retest was given. */
static const json_t *chain_command(Page *page, const Result *result)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "seatrial", "report", NULL);
    EACH_JSON(dir, json_at(result->record->suite->fleet.retest, "earlier"))
        words_add(words, json_string_value(dir) ?: "?", NULL);
    words_add(words, page->dir, "-o", "acceptance.html", NULL);
    g_autofree char *command = text_shell_words(words_end(words));
    return json_keep(page->pool, json_pack("[o]", json_text(command)));
}

GPtrArray *words_actions(Page *page, const Result *result)
{
    GPtrArray *actions = pool_array(page->pool);
    json_auto_t *cordon = fleet_cordon_commands(result), *uncordon = fleet_uncordon_commands(result),
                *retest = json_pack("[o]", json_text(words_retest(page, result)));
    if (array_length(result->cleared))
        add_action(page, actions,
                   pool_printf(page->pool, "This retest has cleared %s.%s",
                               words_names(page, result->cleared),
                               !json_array_size(uncordon)  ? ""
                               : result->cleared->len == 1 ? " To return it to service:"
                                                           : " To return them to service:"),
                   uncordon);
    if (array_length(result->uncleared))
        add_action(page, actions,
                   pool_printf(page->pool,
                               "This retest has not cleared %s: that takes a pass in every stage.",
                               words_names(page, result->uncleared)),
                   NULL);
    if (json_array_size(cordon))
        add_action(page, actions, "seatrial has changed no node. To keep work off the bad ones:", cordon);
    if (*page->dir && (result->suspects->len || array_length(result->uncleared)))
        add_action(page, actions, "To test just the suspects again:", retest);
    else if (*page->dir && is_worth_a_retest(result))
        add_action(page, actions, "To test just the nodes that were not judged:", retest);
    if (*page->dir && !result->record->header.partial &&
        json_at(result->record->suite->fleet.retest, "earlier"))
        add_action(page, actions,
                   "For one document on the first run and all its retests:", chain_command(page, result));
    if (json_array_size(cordon) && result->record->engine.cordon_note)
        add_action(page, actions, result->record->engine.cordon_note, NULL);
    return actions;
}
