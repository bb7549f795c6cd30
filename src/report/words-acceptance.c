/* The words about a fleet as a whole: how many nodes are accepted, and how their figures are spread. */
#include "base/text.h"
#include "report/words.h"

#include <math.h>

enum { MOST_REASONS = 6, MOST_NAMES = 8 };

static const char *count_nodes(Page *page, const Acceptance *acceptance, const char *sort)
{
    guint total = acceptance_total(acceptance);
    return pool_printf(page->pool, "%u of %u %snode%s accepted", acceptance_count(acceptance, NODE_ACCEPTED),
                       total, sort, plural(total));
}

const char *words_acceptance(Page *page, const Result *result)
{
    if (!result->acceptance)
        return NULL;
    if (acceptance_total(result->acceptance) == 0)
        return "No node accepted";
    return count_nodes(page, result->acceptance, result->record->suite->fleet.retest ? "retested " : "");
}

const char *words_chain_acceptance(Page *page, const Chain *chain)
{
    const char *count = count_nodes(page, chain->acceptance, "");
    return chain->accepted_on_retest->len
               ? pool_printf(page->pool, "%s, %u after a retest", count, chain->accepted_on_retest->len)
               : count;
}

const char *words_names(Page *page, const GPtrArray *names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const char, name, names)
        if (name_index < MOST_NAMES)
            g_string_append_printf(text, "%s%s", name_index ? ", " : "", name);
    if (names->len > MOST_NAMES)
        g_string_append_printf(text, " and %u more", names->len - MOST_NAMES);
    return pool_text(page->pool, text->str);
}

/* A line for the nodes of that STATUS that share each reason. */
static void add_reasons(Page *page, GPtrArray *lines, const Acceptance *acceptance, NodeStatus status,
                        const char *label)
{
    GHashTable *by_reason = pool_text_table(page->pool);
    GPtrArray *reasons = pool_array(page->pool), *rest = pool_array(page->pool);
    EACH(const NodeRuling, ruling, acceptance->counted) {
        if (ruling->status != status)
            continue;
        GPtrArray *names = g_hash_table_lookup(by_reason, ruling->why);
        if (!names && reasons->len < MOST_REASONS) {
            g_hash_table_insert(by_reason, (void *)ruling->why, names = pool_array(page->pool));
            g_ptr_array_add(reasons, (void *)ruling->why);
        }
        g_ptr_array_add(names ?: rest, (void *)ruling->name);
    }
    EACH(const char, why, reasons) {
        const GPtrArray *names = g_hash_table_lookup(by_reason, why);
        g_autofree char *brief = text_excerpt(why, 200);
        g_ptr_array_add(lines, pool_printf(page->pool, "%u %s (%s): %s", names->len, label,
                                           words_names(page, names), brief));
    }
    if (rest->len)
        g_ptr_array_add(lines, pool_printf(page->pool, "%u more %s (%s), for reasons that are in the JSON",
                                           rest->len, label, words_names(page, rest)));
}

GPtrArray *words_rulings(Page *page, const Acceptance *acceptance, const Result *result)
{
    GPtrArray *lines = pool_array(page->pool), *suspects = pool_array(page->pool);
    EACH(const NodeRuling, ruling, acceptance->counted) {
        if (ruling->status != NODE_SUSPECT)
            continue;
        const char *parts = "";
        EACH(const Suspect, suspect, result && suspects->len < MOST_NAMES ? result->suspects : NULL)
            if (suspect->kind == SUSPECT_NODE && text_is(suspect->name, ruling->name))
                parts = words_blamed_parts(page, suspect);
        g_ptr_array_add(suspects, pool_printf(page->pool, "%s%s", ruling->name, parts));
    }
    if (suspects->len)
        g_ptr_array_add(lines,
                        pool_printf(page->pool, "%u faulty: %s", suspects->len, words_names(page, suspects)));
    add_reasons(page, lines, acceptance, NODE_IMPLICATED, "held back");
    add_reasons(page, lines, acceptance, NODE_NOT_JUDGED, "not judged");
    if (acceptance->absent)
        g_ptr_array_add(lines, pool_printf(page->pool, "%u absent: the suite requires %u nodes",
                                           acceptance->absent, acceptance_total(acceptance)));
    return lines;
}

GPtrArray *words_chain_rulings(Page *page, const Chain *chain)
{
    GPtrArray *lines = words_rulings(page, chain->acceptance, NULL);
    if (chain->accepted_on_retest->len)
        g_ptr_array_add(lines, pool_printf(page->pool, "%u accepted after a retest: %s",
                                           chain->accepted_on_retest->len,
                                           words_names(page, chain->accepted_on_retest)));
    return lines;
}

/* What the cases that are each other's peers have in common. */
typedef struct {
    const Workload *workload;
    Extent share;
} PeerSummary;

static GHashTable *summarise(const Result *result, Pool *pool)
{
    GHashTable *all = pool_keep(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    EACH(const CaseResult, each, result->cases)
        EACH(const MetricResult, metric, each->metrics) {
            PeerSummary *summary = g_hash_table_lookup(all, metric->peers);
            if (!summary) {
                g_hash_table_insert(all, (void *)metric->peers, summary = pool_alloc(pool, sizeof *summary));
                *summary = (PeerSummary){ each->bench_case->workload, { NAN, NAN } };
            }
            double share = each->bench_case->retest ? NAN : metric_share(metric);
            summary->share = (Extent){ fmin(summary->share.least, share), fmax(summary->share.most, share) };
        }
    return all;
}

static const char *describe_shares(Page *page, Extent share)
{
    const char *least = words_percent(page, share.least), *most = words_percent(page, share.most);
    return text_is(least, most) ? most : pool_printf(page->pool, "%.0f-%s", 100 * share.least, most);
}

/* How many bytes the two texts share at their ends. */
static size_t shared_ending(const char *one, const char *other)
{
    size_t length = 0, one_size = strlen(one), other_size = strlen(other);
    while (length < MIN(one_size, other_size) && one[one_size - length - 1] == other[other_size - length - 1])
        length++;
    return length;
}

/* The class of PEERS, without the description of hardware that all classes of its workload share. It is empty
 * if the metric has only one class. */
static const char *short_class(Page *page, const Result *result, GHashTable *summaries, const Peers *peers)
{
    const PeerSummary *own = g_hash_table_lookup(summaries, peers);
    size_t size = strlen(peers->class), shared = size;
    bool mixed = false;
    EACH(const Peers, other, result->peers)
        if (((PeerSummary *)g_hash_table_lookup(summaries, other))->workload == own->workload) {
            shared = MIN(shared, shared_ending(peers->class, other->class));
            mixed |= other != peers && text_is(other->metric, peers->metric);
        }
    const char *rest = peers->class + size - shared, *cut = strstr(rest, " nodes of ");
    return !mixed ? ""
           : cut  ? pool_printf(page->pool, "%.*s nodes", (int)(cut - peers->class), peers->class)
                  : peers->class;
}

Sheet sheet_of_peers(Page *page, const Result *result)
{
    GHashTable *summaries = summarise(result, page->pool);
    Sheet sheet = sheet_new(page, "lrrrrlrl");
    sheet_add(page, &sheet, "figure", "cases", "least", "median", "most", "unit", "of expected", "class");
    EACH(const Peers, peers, result->peers) {
        const PeerSummary *summary = g_hash_table_lookup(summaries, peers);
        const char *workload = summary->workload->name;
        sheet_add(
            page, &sheet, pool_printf(page->pool, "%s %s", workload, peers->metric),
            pool_printf(page->pool, "%u", peers->values->len), page_number(page, peers->least, PAGE_DIGITS),
            page_number(page, peers->own_median, PAGE_DIGITS), page_number(page, peers->most, PAGE_DIGITS),
            peers->unit, describe_shares(page, summary->share), short_class(page, result, summaries, peers));
    }
    sheet_trim(&sheet);
    return sheet;
}
