/* The words about what the reader should do next. */
#include "report/words.h"

#include "base/text.h"

enum { MOST_ADVICE = 5 };

static const char *command(Page *page, const char *verb, const char *last)
{
    return pool_keep(page->pool, text_shell_words(WORDS("seatrial", verb, page->dir, last)), g_free);
}

static void advise_on_cases(Page *page, const Result *result, GPtrArray *advice)
{
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *cases = cases_worst_first(result, page->pool);
    EACH(const CaseResult, each, cases) {
        bool pending = !result->record->ended && each->verdict == VERDICT_NOT_JUDGED && !each->hint;
        if (case_has_trouble(each) && !pending && !each->standing.complaint && advice->len < MOST_ADVICE &&
            g_hash_table_add(said, (void *)(each->hint ? each->hint : each->reason)))
            g_ptr_array_add(advice, pool_printf(page->pool, "%s: %s. Next: %s.", each->bench_case->label,
                                                each->reason,
                                                each->hint       ? each->hint
                                                : each->evidence ? "read its log"
                                                                 : "fix the other case"));
    }
}

GPtrArray *words_advice(Page *page, const Result *result)
{
    Pool *pool = page->pool;
    GPtrArray *advice = pool_array(pool);
    const Record *record = result->record;
    if (result->added_gates)
        g_ptr_array_add(advice, pool_printf(pool,
                                            "This verdict is by gates that were added after the run: %s. The "
                                            "run's own verdict was %s.",
                                            result->added_gates, verdict_name(result->own_verdict)));
    EACH(const Claim, claim, result->claims)
        if (claim->state > CLAIM_HELD && !claim_is_of_suspect(result, claim) && advice->len < MOST_ADVICE &&
            (record->ended || claim->text == record->halt.message))
            g_ptr_array_add(advice, pool_printf(pool, "%s: %s. Next: %s.",
                                                !record->ended                 ? "It stopped"
                                                : claim->topic == ABOUT_HEALTH ? "Health"
                                                                               : "The run as a whole",
                                                claim->text, claim->hint ?: "fix that"));
    if (!record->ended)
        g_ptr_array_add(
            advice, pool_printf(pool, "The run is unfinished. Unless it is still going, finish it with: %s",
                                command(page, "resume", NULL)));
    if (result->suspects->len)
        g_ptr_array_add(advice,
                        pool_printf(pool, "Have the suspect%s below looked at, and then test again with: %s",
                                    plural(result->suspects->len), words_retest(page, result)));
    else if (array_length(result->uncleared))
        g_ptr_array_add(advice,
                        pool_printf(pool, "Not every suspect is cleared. Test the rest again with: %s",
                                    words_retest(page, result)));
    if (array_length(result->cleared))
        g_ptr_array_add(advice, pool_printf(pool, "Return the %u cleared node%s below to service.",
                                            result->cleared->len, plural(result->cleared->len)));
    advise_on_cases(page, result, advice);
    EACH(const Contrast, each, result->contrasts)
        if (advice->len < MOST_ADVICE && (!each->gated || each->gate == VERDICT_PASS))
            g_ptr_array_add(advice, (void *)words_contrast(page, each));
    EACH(const Sweep, sweep, result->sweeps)
        if (advice->len < MOST_ADVICE)
            g_ptr_array_add(
                advice, pool_printf(pool, "%s: %s", sweep->label, words_sweep_answer(page, result, sweep)));
    if (result->slowdowns->len)
        g_ptr_array_add(advice, (void *)words_slowdown_answer(page, result));
    if (result->warnings->len)
        g_ptr_array_add(advice,
                        pool_printf(pool, "Read the %u warning%s below before relying on the figures.",
                                    result->warnings->len, plural(result->warnings->len)));
    if (!advice->len)
        g_ptr_array_add(advice,
                        pool_printf(pool, "Nothing needs fixing. To compare a later run with this one: %s",
                                    command(page, "compare", "NEW")));
    return advice;
}

static GPtrArray *ranked(const Result *result, Pool *pool)
{
    GPtrArray *warnings = pool_array(pool);
    for (WarningCause cause = 0; cause < WARN_CAUSE_COUNT; cause++)
        EACH(Warning, warning, result->warnings)
            if (warning->cause == cause)
                g_ptr_array_add(warnings, warning);
    return warnings;
}

GPtrArray *words_warnings(const Result *result, Pool *pool)
{
    GPtrArray *texts = pool_array(pool);
    EACH(const Warning, warning, ranked(result, pool))
        g_ptr_array_add(texts, (void *)warning->text);
    return texts;
}

static gboolean are_alike(const void *a, const void *b)
{
    const Warning *one = a, *other = b;
    return one->cause == other->cause && text_is(one->pattern, other->pattern);
}

GPtrArray *words_warning_groups(const Result *result, Pool *pool)
{
    GPtrArray *firsts = pool_array(pool), *texts = pool_array(pool);
    EACH(Warning, warning, ranked(result, pool))
        if (!g_ptr_array_find_with_equal_func(firsts, warning, are_alike, NULL))
            g_ptr_array_add(firsts, warning);
    EACH(const Warning, first, firsts) {
        guint more = 0;
        EACH(const Warning, other, result->warnings)
            more += other != first && are_alike(first, other);
        g_ptr_array_add(texts, more ? pool_printf(pool, "%s (and %u more like it)", first->text, more)
                                    : (void *)first->text);
    }
    return texts;
}
