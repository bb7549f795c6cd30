/* The words about a fleet's suspects. */
#include "base/text.h"
#include "report/fleet.h"
#include "report/words.h"

enum { MOST_SERIALS = 2, MOST_NAMES = 8 };

const char *words_suspect(Page *page, const Suspect *suspect)
{
    return pool_printf(page->pool, "%s %s: %s", suspect_kind_name(suspect->kind), suspect->name,
                       suspect->conclusion);
}

static const char *describe_evidence(Page *page, const CaseResult *evidence)
{
    const Standing *standing = &evidence->standing;
    const Peers *peers = standing->metric ? standing->metric->peers : NULL;
    /* Any other complaint has its peers in it already. */
    bool gated = standing->complaint && peers && peers->count > 1 && standing->metric->gate == VERDICT_FAIL;
    return pool_printf(
        page->pool, "%s: %s%s", evidence->bench_case->label,
        standing->complaint
            ?: standing->sound ? "sound"
                               : "not measured",
        gated ? pool_printf(page->pool, "; the %u alike have %s", peers->count,
                            page_range(page, (Interval){ 0, peers->least, peers->most }, PAGE_DIGITS))
              : "");
}

GPtrArray *words_findings(Page *page, const Suspect *suspect, const json_t *serials, guint most)
{
    GPtrArray *lines = pool_array(page->pool);
    EACH(const Finding, fault, suspect->faults)
        if (fault_index < most)
            g_ptr_array_add(lines,
                            pool_printf(page->pool, "%s: %s%s%s", layer_name(fault->layer), fault->message,
                                        fault->hint ? "; fix: " : "", fault->hint ?: ""));
    EACH(const CaseResult, each, suspect->evidence)
        if (each_index < most)
            g_ptr_array_add(lines, (void *)describe_evidence(page, each));
    if (suspect->nodes->len > MOST_SERIALS)
        return lines;
    EACH(const Node, node, suspect->nodes) {
        g_autoptr(GString) text = g_string_new(NULL);
        json_t *own = node->name ? json_object_get(serials, node->name) : NULL, *value;
        const char *key;
        json_object_foreach(own, key, value)
            if (json_string_length(value))
                g_string_append_printf(text, "; %s %s", key, json_string_value(value));
        json_object_foreach(json_at(own, "gpus"), key, value)
            g_string_append_printf(text, "; %s%s%s", key, json_is_string(value) ? " serial " : "",
                                   json_string_value(value) ?: "");
        if (text->len)
            g_ptr_array_add(lines, pool_printf(page->pool, "%s is%s", node->name, text->str + 1));
    }
    return lines;
}

const char *words_retest(Page *page)
{
    return pool_keep(page->pool, text_shell_words(WORDS("seatrial", "run", "--retest", page->dir)), g_free);
}

static const char *list_names(Page *page, const GPtrArray *names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const char, name, names)
        if (name_index < MOST_NAMES)
            g_string_append_printf(text, "%s%s", name_index ? ", " : "", name);
    if (names->len > MOST_NAMES)
        g_string_append_printf(text, " and %u more", names->len - MOST_NAMES);
    return pool_text(page->pool, text->str);
}

static void add_errand(Page *page, GPtrArray *errands, const char *sentence, const json_t *commands)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    EACH_JSON(command, commands)
    g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", json_string_value(command));
    Errand *errand = pool_alloc(page->pool, sizeof *errand);
    *errand = (Errand){ sentence, pool_text(page->pool, lines->str) };
    g_ptr_array_add(errands, errand);
}

GPtrArray *words_errands(Page *page, const Result *result)
{
    GPtrArray *errands = pool_array(page->pool);
    json_auto_t *cordon = fleet_cordon_commands(result), *uncordon = fleet_uncordon_commands(result),
                *retest = json_pack("[o]", json_text(words_retest(page)));
    if (array_length(result->cleared))
        add_errand(page, errands,
                   pool_printf(page->pool, "This retest has cleared %s.%s", list_names(page, result->cleared),
                               !json_array_size(uncordon)  ? ""
                               : result->cleared->len == 1 ? " To return it to service:"
                                                           : " To return them to service:"),
                   uncordon);
    if (array_length(result->uncleared))
        add_errand(page, errands,
                   pool_printf(page->pool,
                               "This retest has not cleared %s: that takes a pass in every stage.",
                               list_names(page, result->uncleared)),
                   NULL);
    if (json_array_size(cordon))
        add_errand(page, errands, "seatrial has changed no node. To keep work off the bad ones:", cordon);
    if (*page->dir && (result->suspects->len || array_length(result->uncleared)))
        add_errand(page, errands, "To test just the suspects again:", retest);
    if (json_array_size(cordon) && result->record->engine.cordon_note)
        add_errand(page, errands, result->record->engine.cordon_note, NULL);
    return errands;
}
