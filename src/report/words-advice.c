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
        if (each->reason && !pending && !each->standing.complaint && advice->len < MOST_ADVICE &&
            g_hash_table_add(said, (void *)(each->hint ? each->hint : each->reason)))
            g_ptr_array_add(advice, pool_printf(page->pool, "%s: %s. Next: %s.", each->bench_case->label,
                                                each->reason,
                                                each->hint       ? each->hint
                                                : each->evidence ? "read its log"
                                                                 : "mend the other case"));
    }
}

GPtrArray *words_advice(Page *page, const Result *result)
{
    Pool *pool = page->pool;
    GPtrArray *advice = pool_array(pool);
    const Record *record = result->record;
    if (record->halt.message && !result->cases->len)
        g_ptr_array_add(advice, pool_printf(pool, "It stopped: %s. Next: %s.", record->halt.message,
                                            record->halt.hint ?: "mend that"));
    if (!record->ended)
        g_ptr_array_add(
            advice, pool_printf(pool, "The run is unfinished. Unless it is still going, finish it with: %s",
                                command(page, "resume", NULL)));
    if (result->suspects->len)
        g_ptr_array_add(advice,
                        pool_printf(pool, "Have the suspect%s below looked at, and then test again with: %s",
                                    plural(result->suspects->len), words_retest(page)));
    advise_on_cases(page, result, advice);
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
                        pool_printf(pool, "Nothing needs mending. To hold a later run against this one: %s",
                                    command(page, "compare", "NEW")));
    return advice;
}

GPtrArray *words_warnings(const Result *result, Pool *pool)
{
    GPtrArray *texts = pool_array(pool);
    EACH(const Warning, warning, result->warnings)
        g_ptr_array_add(texts, (void *)warning->text);
    return texts;
}
