#include "base/text.h"
#include "report/history.h"

#include <math.h>

enum { SECONDS_IN_DAY = 86400, FEWEST_RUNS = 6 };

static bool on_same_day(const PastRun *one, const PastRun *other)
{
    return floor(one->started / SECONDS_IN_DAY) == floor(other->started / SECONDS_IN_DAY);
}

const char *words_run_date(Page *page, const History *history, const PastRun *run)
{
    void **runs = history->runs->pdata;
    g_autofree char *date = text_date(run->started);
    bool shared = (run->index > 0 && on_same_day(run, runs[run->index - 1])) ||
                  (run->index + 1 < history->runs->len && on_same_day(run, runs[run->index + 1]));
    return shared ? pool_text(page->pool, date)
                  : pool_printf(page->pool, "%.*s", (int)strcspn(date, "T"), date);
}

static const char *counted(Page *page, guint count, const char *noun)
{
    return pool_printf(page->pool, "%s %s%s", page_number(page, count, 1 + (int)log10(MAX(count, 1))), noun,
                       plural(count));
}

const char *words_period(Page *page, const History *history, const PastRun *first, const PastRun *last)
{
    const char *start = words_run_date(page, history, first);
    return first == last ? start
                         : pool_printf(page->pool, "%s to %s", start, words_run_date(page, history, last));
}

const char *words_history_span(Page *page, const History *history)
{
    GPtrArray *suites = pool_array(page->pool);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const PastRun, run, history->runs)
        if (g_hash_table_add(seen, (void *)run->suite))
            g_ptr_array_add(suites, (void *)run->suite);
    const GPtrArray *nodes = history->nodes;
    return pool_printf(
        page->pool, "%s of %s, %s%s%s", counted(page, history->runs->len, "run"), words_names(page, suites),
        words_period(page, history, history->runs->pdata[0], history->runs->pdata[history->runs->len - 1]),
        nodes->len ? ", on " : "",
        nodes->len == 1 ? (const char *)nodes->pdata[0]
        : nodes->len    ? counted(page, nodes->len, "node")
                        : "");
}

const char *words_history_verdicts(Page *page, const History *history)
{
    guint counts[VERDICT_FAIL + 1] = { 0 }, unfinished = 0;
    EACH(const PastRun, run, history->runs)
        ++*(run->finished ? &counts[run->verdict] : &unfinished);
    GPtrArray *clauses = pool_array(page->pool);
    for (Verdict verdict = VERDICT_PASS; verdict <= VERDICT_FAIL; verdict++)
        if (counts[verdict])
            g_ptr_array_add(clauses,
                            pool_printf(page->pool, "%u %s", counts[verdict], verdict_name(verdict)));
    if (unfinished)
        g_ptr_array_add(clauses, pool_printf(page->pool, "%u unfinished", unfinished));
    guint failing = 0;
    EACH(const PastRun, run, history->runs)
        failing = !run->finished ? failing : run->verdict == VERDICT_PASS ? 0 : failing + 1;
    if (!failing || failing == history->runs->len)
        return words_names(page, clauses);
    return pool_printf(page->pool, "%s; the last %u did not pass", words_names(page, clauses), failing);
}

static bool is_worse(const LevelChange *change)
{
    return figure_change_is_worse(change->figures->pdata[0]);
}

typedef enum { SECTION_STEPS, SECTION_DECLINES, SECTION_RISES, SECTION_TEST, SECTION_COUNT } SectionKind;

static SectionKind section_of(const LevelChange *change)
{
    return change->test_changed ? SECTION_TEST
           : !change->gradual   ? SECTION_STEPS
           : is_worse(change)   ? SECTION_DECLINES
                                : SECTION_RISES;
}

const char *words_history_answer(Page *page, const History *history)
{
    static const char *const nouns[][2] = { { "change", " of level" },
                                            { "slow decline" },
                                            { "slow improvement" },
                                            { "change", " that came with a new test" } };
    guint counts[SECTION_COUNT] = { 0 };
    EACH(const LevelChange, change, history->changes)
        counts[section_of(change)]++;
    GPtrArray *clauses = pool_array(page->pool);
    for (SectionKind kind = 0; kind < SECTION_COUNT; kind++)
        if (counts[kind])
            g_ptr_array_add(clauses,
                            pool_printf(page->pool, "%s%s", counted(page, counts[kind], nouns[kind][0]),
                                        nouns[kind][1] ?: ""));
    if (clauses->len == 0)
        g_ptr_array_add(clauses, history->searched       ? "no change of level that stands out from the noise"
                                 : history->figures->len ? "too few runs to look for a change"
                                                         : "no run has a figure");
    if (history->revision_changes->len)
        g_ptr_array_add(clauses, pool_printf(page->pool, "%s of revision",
                                             counted(page, history->revision_changes->len, "change")));
    if (history->suspects->len)
        g_ptr_array_add(clauses, (void *)counted(page, history->suspects->len, "repeated suspect"));
    return words_names(page, clauses);
}

const char *words_history_limits(Page *page, const History *history)
{
    const char *general = "a change of less than 1.5%, or one that is small or recent beside the noise";
    if (history->revision_changes->len)
        general = pool_printf(page->pool, "a change of the machines that came with a change of revision; %s",
                              general);
    if (history->too_short == 0)
        return general;
    return pool_printf(page->pool, "%s%s%u series with fewer than %d runs", history->searched ? general : "",
                       history->searched ? "; " : "", history->too_short, FEWEST_RUNS);
}

const char *words_figure(Page *page, const PastFigure *figure)
{
    return pool_printf(page->pool, "%s of %s%s", figure->metric, figure->label,
                       figure->weakest ? " (weakest GPU)" : "");
}

Scale scale_of_figure(const PastFigure *figure)
{
    return scale_of(figure->unit, past_latest(figure->series->pdata[0])->level);
}

static const char *percent(Page *page, double share)
{
    return pool_printf(page->pool, fabs(share) < 0.0995 ? "%.1f%%" : "%.0f%%", 100 * share);
}

const char *words_series_change(Page *page, const PastSeries *series)
{
    double first = past_value(series, 0)->level, share = (past_latest(series)->level - first) / fabs(first);
    return share != 0 && isfinite(share)
               ? pool_printf(page->pool, "%s%s", share > 0 ? "+" : "", percent(page, share))
               : "";
}

const char *words_series_noise(Page *page, const PastSeries *series)
{
    return isnan(series->noise) ? "" : percent(page, series->noise);
}

GPtrArray *sections_of_changes(Page *page, const History *history)
{
    static const ChangeSection kinds[SECTION_COUNT] = {
        { "Changes of level" },
        { "Slow decline" },
        { "Slow improvement" },
        { "Changes that came with a new test",
          "The workload, its settings or seatrial changed too, so these say nothing of the machines." },
    };
    GPtrArray *sections = pool_array(page->pool);
    for (SectionKind kind = 0; kind < SECTION_COUNT; kind++) {
        ChangeSection *section = pool_alloc(page->pool, sizeof *section);
        *section = (ChangeSection){ kinds[kind].title, kinds[kind].note, pool_array(page->pool) };
        EACH(LevelChange, change, history->changes)
            if (section_of(change) == kind)
                g_ptr_array_add(section->changes, change);
        if (section->changes->len)
            g_ptr_array_add(sections, section);
    }
    return sections;
}

static const char *words_whose(Page *page, const LevelChange *change)
{
    guint count = change->nodes->len;
    if (count == 1 || (!change->of_fleet && count <= 3))
        return words_names(page, change->nodes);
    if (count == change->of_nodes)
        return count == 2 ? "both nodes" : pool_printf(page->pool, "all %u nodes", count);
    return change->of_fleet
               ? pool_printf(page->pool, "%u of %u nodes", count, change->of_nodes)
               : pool_printf(page->pool, "%u nodes (%s)", count, words_names(page, change->nodes));
}

const char *words_change_title(Page *page, const History *history, const LevelChange *change)
{
    return pool_printf(page->pool, "%s: %s%s", words_period(page, history, change->first, change->last),
                       words_whose(page, change),
                       change->first != change->last && !change->gradual ? ", in turn" : "");
}

static const char *words_figure_change(Page *page, const FigureChange *change)
{
    Scale scale = scale_of_figure(change->figure);
    double share = fabs((change->after - change->before) / change->before);
    return pool_printf(page->pool, "%s is %s%s%s: %s, then %s%s%s", words_figure(page, change->figure),
                       isfinite(share) ? percent(page, share) : "", isfinite(share) ? " " : "",
                       figure_change_is_worse(change) ? "worse" : "better",
                       page_number(page, change->before / scale.divisor, PAGE_DIGITS),
                       page_number(page, change->after / scale.divisor, PAGE_DIGITS), *scale.unit ? " " : "",
                       scale.unit);
}

static const char *words_condition(Page *page, const LevelChange *change, const ConditionChange *condition)
{
    const GPtrArray *nodes = condition->nodes;
    bool some = nodes->len && nodes->len < change->nodes->len;
    return pool_printf(page->pool, "%s, %s: %s, then %s%s%s", change->gradual ? "meanwhile" : "with it",
                       condition->difference.what, words_fact(page, condition->difference.base),
                       words_fact(page, condition->difference.new), some ? ", on " : "",
                       !some            ? ""
                       : nodes->len > 3 ? counted(page, nodes->len, "node")
                                        : words_names(page, nodes));
}

GPtrArray *words_change_lines(Page *page, const History *history, const LevelChange *change, guint most)
{
    Pool *pool = page->pool;
    GPtrArray *lines = pool_array(pool);
    EACH(const FigureChange, each, change->figures)
        if (each_index < most)
            g_ptr_array_add(lines, (void *)words_figure_change(page, each));
    if (change->figures->len > most)
        g_ptr_array_add(lines, pool_printf(pool, "and %s moved less",
                                           counted(page, change->figures->len - most, "more figure")));
    EACH(const ConditionChange, each, change->conditions)
        if (each_index < most)
            g_ptr_array_add(lines, (void *)words_condition(page, change, each));
    if (change->conditions->len > most)
        g_ptr_array_add(
            lines, pool_printf(pool, "and %u more, which are in the JSON", change->conditions->len - most));
    if (change->conditions->len == 0)
        g_ptr_array_add(lines, "nothing else that the runs record changed then");
    if (change->first != change->last)
        return lines;
    g_ptr_array_add(lines,
                    change->earliest == change->latest
                        ? pool_printf(pool, "first in %s", change->first->path)
                        : pool_printf(pool, "probably first in %s; the figures allow %s", change->first->path,
                                      words_period(page, history, change->earliest, change->latest)));
    return lines;
}

const char *words_revision_change(Page *page, const History *history, const RevisionChange *change)
{
    return pool_printf(page->pool, "%s: %s went from revision %d to %d, first in %s",
                       words_run_date(page, history, change->first), change->workload, change->before,
                       change->after, change->first->path);
}

const char *words_repeat_suspect(Page *page, const History *history, const RepeatSuspect *suspect)
{
    bool node = text_is(suspect->kind, "node");
    return pool_printf(page->pool, "%s%s%s: in %u of %s, in %s, %s%s. Last: %s", node ? "" : suspect->kind,
                       node ? "" : " ", suspect->name, suspect->runs, counted(page, suspect->of_runs, "run"),
                       counted(page, suspect->spells, "spell"),
                       words_period(page, history, suspect->first, suspect->last),
                       suspect->still ? ", and it is one still" : "", suspect->evidence);
}
