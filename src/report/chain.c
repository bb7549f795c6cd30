/* A run and its retests as one document. */
#include "base/text.h"
#include "report/claims.h"
#include "report/typesetter.h"
#include "report/words.h"

enum { MOST_STORIES = 200 };

static const char *date_of(Page *page, const ChainRun *run)
{
    return pool_keep(page->pool, text_date(run->result->record->header.start.started), g_free);
}

static void add_runs(Page *page, const Typesetter *typesetter, const Chain *chain)
{
    GPtrArray *lines = pool_array(page->pool);
    EACH(const ChainRun, run, chain->runs) {
        const char *limit =
            run->flaw       ? pool_printf(page->pool, ". Its passes do not count, since %s", run->flaw)
            : run->narrowed ? ". Its passes in teams do not count, since --nodes made them smaller"
                            : "";
        g_ptr_array_add(lines, pool_printf(page->pool, "%s (%s), %s: %s, %s%s", run->dir,
                                           run->result->record->header.id, date_of(page, run),
                                           verdict_name(run->result->verdict),
                                           words_acceptance(page, run->result), limit));
    }
    typesetter->heading(page, 2, "The runs");
    typesetter->list(page, lines);
}

static const char *identity_of(const Part *part)
{
    return part->serial ?: part->uuid ?: "unknown";
}

static const char *describe_history(Page *page, const PartHistory *history)
{
    const Part *before = history->before, *after = history->after;
    Pool *pool = page->pool;
    if (!after)
        return pool_printf(pool, "%s was not seen", before->name);
    if (before->missing)
        return pool_printf(pool, "%s is there again, with the serial number %s", before->name,
                           identity_of(after));
    if (!history->known)
        return pool_printf(pool, "whether %s was replaced is not known", before->name);
    return history->changed ? pool_printf(pool, "%s was replaced: its serial number was %s, and is now %s",
                                          before->name, identity_of(before), identity_of(after))
                            : pool_printf(pool, "%s is the same part, with the serial number %s",
                                          before->name, identity_of(after));
}

static const char *describe_outcome(Page *page, const RetestOutcome *outcome)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s, %s: ", outcome->run->dir, date_of(page, outcome->run));
    if (outcome->passed)
        g_string_append(text, "it passed every stage");
    else if (outcome->again)
        g_string_append_printf(text, "it was a suspect again%s", words_blamed_parts(page, outcome->again));
    else
        g_string_append_printf(text, "it was not cleared: %s", outcome->why);
    EACH(const PartHistory, history, outcome->parts)
        g_string_append_printf(text, "; %s", describe_history(page, history));
    return pool_text(page->pool, text->str);
}

/* The paths and commands in a suspect's details are those of its own run. */
static void add_suspect_details(Page *page, const Typesetter *typesetter, const ChainRun *run,
                                const Suspect *suspect)
{
    page->dir = run->dir;
    typesetter->heading(page, 4,
                        pool_printf(page->pool, "As found in %s: %s", run->dir, suspect->conclusion));
    typesetter->suspect_details(page, typesetter, run->result, suspect);
}

static void add_story(Page *page, const Typesetter *typesetter, const Story *story)
{
    const Suspect *suspect = story->suspect;
    typesetter->heading(page, 3,
                        pool_printf(page->pool, "%s %s: %s", suspect_kind_name(suspect->kind), suspect->name,
                                    story->settled ? "cleared" : "not cleared"));
    GPtrArray *lines = pool_array(page->pool);
    g_ptr_array_add(lines, pool_printf(page->pool, "%s, %s: it was a suspect%s", story->run->dir,
                                       date_of(page, story->run), words_blamed_parts(page, suspect)));
    const RetestOutcome *relapse = NULL;
    EACH(const RetestOutcome, outcome, story->outcomes) {
        g_ptr_array_add(lines, (void *)describe_outcome(page, outcome));
        relapse = outcome->again ? outcome : relapse;
    }
    if (story->outcomes->len == 0)
        g_ptr_array_add(lines, "it has not been retested since");
    typesetter->list(page, lines);
    add_suspect_details(page, typesetter, story->run, suspect);
    if (relapse)
        add_suspect_details(page, typesetter, relapse->run, relapse->again);
}

static void add_stories(Page *page, const Typesetter *typesetter, const Chain *chain)
{
    if (chain->stories->len)
        typesetter->heading(page, 2, "Suspects");
    guint count = 0;
    for (int settled = 0; settled < 2; settled++)
        EACH(const Story, story, chain->stories)
            if (story->settled == settled && count++ < MOST_STORIES)
                add_story(page, typesetter, story);
    if (count > MOST_STORIES)
        typesetter->paragraph(
            page, pool_printf(page->pool, "%u more suspects are in the JSON.", count - MOST_STORIES));
}

/* The next retest must start from the latest run that left valid suspects, so runs that passed, were narrowed
 * or are flawed are skipped. */
static void add_next_step(Page *page, const Typesetter *typesetter, const Chain *chain)
{
    if (chain->verdict == VERDICT_PASS)
        return;
    const ChainRun *latest = chain_first(chain);
    EACH(const ChainRun, run, chain->runs)
        latest = run->flaw || run->narrowed || run->result->verdict == VERDICT_PASS ? latest : run;
    page->dir = latest->dir;
    typesetter->heading(page, 2, "What to do next");
    if (chain_first(chain)->result->acceptance->doubt || chain->acceptance->absent) {
        typesetter->paragraph(
            page, "No retest can make up for what the first run lacks. Resume it if it is unfinished, "
                  "and otherwise run the whole fleet again.");
        return;
    }
    typesetter->paragraph(page, "Have the nodes that are left looked at, and test them again with:");
    typesetter->code(page, words_retest(page, latest->result));
}

void typeset_chain(Page *page, const Typesetter *typesetter, const Chain *chain)
{
    const Result *first = chain_first(chain)->result;
    add_runs(page, typesetter, chain);
    add_next_step(page, typesetter, chain);
    add_stories(page, typesetter, chain);
    if (first->peers->len) {
        typesetter->heading(page, 2, "The figures of the first run");
        typesetter->sheet(page, sheet_of_peers(page, first));
    }
    const GPtrArray *gaps = claims_clauses(first->all_claims, CLAIM_NOT_COVERED, "case", page->pool);
    if (gaps->len) {
        typesetter->heading(page, 2, "Not covered by the first run");
        typesetter->list(page, gaps);
    }
}
