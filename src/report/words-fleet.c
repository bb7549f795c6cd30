/* The words about a fleet's suspects. */
#include "base/text.h"
#include "report/words.h"

enum { MOST_SERIALS = 2 };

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
