/* A slow pair can be the fault of either node, of either rack's uplinks, of the spine, or of the link between
 * the two. Each of these is blamed only by poor tests in which all the others are known to be good. Where
 * there are too few such tests, this file asks for retests. graph.h defines the terms. */
#include "fleet/pairs.h"

#include "base/text.h"
#include "fleet/consensus.h"
#include "fleet/graph.h"

enum {
    MOST_ROUNDS = 6,         /* of retests */
    POOR_TESTS_TO_BLAME = 2, /* poor tests with different good partners, which no single link can explain */
    MOST_TRIES = 4,          /* untested partners to try in the search for a sound test */
    MOST_BOOKINGS = 2,       /* tests of one partner in a round, which run one after the other */
    NEAR_ENOUGH = 256        /* candidates to look at in the search for a free partner */
};

typedef struct {
    Result *result;
    Suspects *suspects;
    GPtrArray *retests;
    PairGraph graph;
    int round; /* the next round of retests, from 1, or 0 if there will be none */
    bool spine_accused;
} PairAnalysis;

typedef bool PartnerTest(const PairEnd *end, const PairEnd *partner);

static bool is_good_on_a_clear_path(const PairEnd *end, const PairEnd *partner)
{
    return partner->good && pair_path_is_clear(end, partner);
}

static bool is_good_outside(const PairEnd *end, const PairEnd *partner)
{
    return partner->good && partner->rack != end->rack;
}

static bool is_good_in_an_open_rack(const PairEnd *end, const PairEnd *partner)
{
    return is_good_outside(end, partner) && partner->rack->open;
}

static bool is_in_the_same_rack(const PairEnd *end, const PairEnd *partner)
{
    return partner->rack == end->rack;
}

/* Whether END's rack has yet to be tried against PARTNER's, with good nodes at both ends. */
static bool is_good_in_an_untried_rack(const PairEnd *end, const PairEnd *partner)
{
    if (!is_good_outside(end, partner))
        return false;
    EACH(const PairEnd, mate, end->rack->ends)
        EACH(const PairEnd, met, mate->met)
            if (mate->good && met->good && met->rack == partner->rack)
                return false;
    return true;
}

static guint count_partners(const PairEnd *end, PartnerTest *counts)
{
    guint count = 0;
    EACH(const PairEnd, partner, end->met)
        count += counts(end, partner);
    return count;
}

/* Counts the different partners, among those for which COUNTS is true, with which END had a poor test. */
static guint count_poor_partners(const PairEnd *end, PartnerTest *counts)
{
    g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
    EACH(const PairTest, test, end->tests)
        if (test->poor && counts(end, pair_partner(test, end)))
            g_hash_table_add(partners, pair_partner(test, end));
    return g_hash_table_size(partners);
}

/* Whether END had a poor test that gave a figure. If not, its tests failed outright, and it is not "slow". */
static bool was_slow(const PairEnd *end)
{
    EACH(const PairTest, test, end->tests)
        if (test->poor && test->result->measured)
            return true;
    return false;
}

static bool rack_was_slow(const PairRack *rack)
{
    EACH(const PairEnd, end, rack->ends)
        if (was_slow(end))
            return true;
    return false;
}

static void book(PairAnalysis *analysis, PairEnd *one, PairEnd *other)
{
    const PairTest *first = analysis->graph.tests->pdata[0];
    Retest *retest = pool_alloc(analysis->result->pool, sizeof *retest);
    *retest = (Retest){ first->result->bench_case, one->node, other->node, analysis->round };
    g_ptr_array_add(analysis->retests, retest);
    pair_meet(one, other);
    one->bookings++;
    other->bookings++;
    other->waiting = true;
}

/* Asks for a retest of END with a partner that it has not met, and for which SUITS is true. Returns false if
 * there is none, or if no round is left. The partner has the same hardware as END's first one, or the retest
 * would have no peers. The nearest and least busy is chosen. If all are busy, END waits for the next round,
 * in which more nodes may be known to be good. */
static bool book_partner(PairAnalysis *analysis, PairEnd *end, PartnerTest *suits)
{
    const GPtrArray *ends = analysis->graph.ends;
    const char *kind = pair_partner(end->tests->pdata[0], end)->kind;
    PairEnd *chosen = NULL;
    guint seen = 0;
    for (guint step = 1; analysis->round && step < ends->len && seen < NEAR_ENOUGH; step++) {
        guint offset = step % 2 ? (step + 1) / 2 : ends->len - step / 2;
        PairEnd *other = ends->pdata[(end->place + offset) % ends->len];
        if (other->kind != kind || other->astray || !suits(end, other) || pair_has_met(end, other))
            continue;
        chosen = chosen && chosen->bookings <= other->bookings ? chosen : other;
        seen = chosen->bookings ? seen + 1 : NEAR_ENOUGH;
    }
    end->waiting |= chosen != NULL;
    if (chosen && (chosen->bookings < MOST_BOOKINGS || analysis->round >= MOST_ROUNDS - 1))
        book(analysis, end, chosen);
    return chosen;
}

/* The conclusion is WHO, then "is slow" or "fails", and then REST. */
static void accuse_node(PairAnalysis *analysis, PairEnd *end, SuspectKind kind, const char *who,
                        const char *rest)
{
    bool slow = kind == SUSPECT_RACK ? rack_was_slow(end->rack) : was_slow(end);
    const char *conclusion =
        pool_printf(analysis->result->pool, "%s %s %s", who, slow ? "is slow" : "fails", rest);
    const char *name = kind == SUSPECT_RACK ? end->rack->name : end->node->name ?: "?";
    EACH(PairTest, test, end->tests) {
        suspects_include(analysis->suspects,
                         suspects_accuse(analysis->suspects, kind, name, conclusion, test->result),
                         end->node);
        test->explained = true;
    }
}

static bool has_poor_test(const PairEnd *end)
{
    EACH(const PairTest, test, end->tests)
        if (test->poor)
            return true;
    return false;
}

static bool is_any(G_GNUC_UNUSED const PairEnd *end, G_GNUC_UNUSED const PairEnd *partner)
{
    return true;
}

/* Asks for another test if all of END's partners had faults of their own, since END has then not really been
 * tested. */
static void test_afresh(PairAnalysis *analysis, PairEnd *end)
{
    EACH(const PairEnd, partner, end->met)
        if (!partner->astray)
            return;
    if (!book_partner(analysis, end, is_good_on_a_clear_path))
        book_partner(analysis, end, is_any);
}

/* Judges a node that has never been in a sound test. If no good partner is on a clear path, it tries both a
 * partner in the same rack and one in another rack. */
static void judge_node(PairAnalysis *analysis, PairEnd *end)
{
    guint poor = count_poor_partners(end, is_good_on_a_clear_path);
    bool has_partner = poor < POOR_TESTS_TO_BLAME && book_partner(analysis, end, is_good_on_a_clear_path);
    if (poor && !has_partner)
        accuse_node(analysis, end, SUSPECT_NODE, "it",
                    "with known-good partners too: look at its network adapters and cables");
    if (poor)
        return;
    if (!end->bookings && count_partners(end, is_in_the_same_rack) < MOST_TRIES)
        book_partner(analysis, end, is_in_the_same_rack);
    if (!has_partner && count_partners(end, is_good_in_an_open_rack) < POOR_TESTS_TO_BLAME &&
        !book_partner(analysis, end, is_good_in_an_open_rack) && !count_partners(end, is_good_outside))
        book_partner(analysis, end, is_good_outside);
}

static bool is_waiting(const PairRack *rack)
{
    EACH(const PairEnd, end, rack->ends)
        if (end->waiting)
            return true;
    return false;
}

/* Makes the poor tests between RACK and other racks the evidence against RACK or, with SPINE, against the
 * spine. */
static void accuse_uplinks(PairAnalysis *analysis, PairRack *rack, bool spine)
{
    analysis->spine_accused |= spine;
    const char *symptom = rack_was_slow(rack) ? "slow" : "fail";
    const char *conclusion =
        spine ? pool_printf(analysis->result->pool,
                            "nodes are fast within their racks and %s between any two: look at the spine, or "
                            "set fleet.tiered if it is built that way",
                            symptom)
              : pool_printf(analysis->result->pool,
                            "its nodes are fast with each other and %s with other racks: look at its uplinks",
                            symptom);
    Suspect *suspect = NULL;
    EACH(const PairEnd, end, rack->ends)
        EACH(PairTest, test, end->tests) {
            if (!test->poor || test->one->rack == test->other->rack || (spine && test->explained))
                continue;
            test->explained = true;
            suspect = spine ? suspects_accuse(analysis->suspects, SUSPECT_FABRIC, "between the racks",
                                              conclusion, test->result)
                            : suspects_accuse(analysis->suspects, SUSPECT_RACK, rack->name, conclusion,
                                              test->result);
        }
    suspect = suspect ?: suspects_find(analysis->suspects, SUSPECT_FABRIC, "between the racks");
    EACH(const PairEnd, end, rack->ends)
        if (suspect)
            suspects_include(analysis->suspects, suspect, end->node);
}

/* Asks for up to WANTED retests between RACK's good nodes and partners for which SUITS is true. Returns how
 * many. */
static guint book_uplink_tests(PairAnalysis *analysis, const PairRack *rack, PartnerTest *suits, guint wanted)
{
    guint booked = 0;
    EACH(PairEnd, end, rack->ends)
        if (end->good && booked < wanted)
            booked += book_partner(analysis, end, suits);
    return booked;
}

/* Judges a rack that has good nodes, but no sound test with another rack. */
static void judge_uplinks(PairAnalysis *analysis, PairRack *rack)
{
    guint with_open = 0, with_any = 0;
    bool doubted = false;
    EACH(const PairEnd, end, rack->ends) {
        doubted |= has_poor_test(end);
        with_open += end->good ? count_poor_partners(end, is_good_in_an_open_rack) : 0;
        with_any += end->good ? count_poor_partners(end, is_good_outside) : 0;
    }
    if (!doubted ||
        (with_open < POOR_TESTS_TO_BLAME &&
         book_uplink_tests(analysis, rack, is_good_in_an_open_rack, POOR_TESTS_TO_BLAME - with_open)))
        return;
    if (with_open) {
        accuse_uplinks(analysis, rack, false);
        return;
    }
    /* Most racks may have bad uplinks, so the spine is blamed only once several others have been tried. */
    if (analysis->round < MOST_ROUNDS - 2 &&
        book_uplink_tests(analysis, rack, is_good_in_an_untried_rack, POOR_TESTS_TO_BLAME))
        return;
    if (with_any < POOR_TESTS_TO_BLAME &&
        book_uplink_tests(analysis, rack, is_good_outside, POOR_TESTS_TO_BLAME - with_any))
        return;
    if (with_any && !is_waiting(rack))
        accuse_uplinks(analysis, rack, true);
}

/* Judges a rack none of whose nodes has been in a sound test. */
static void judge_rack_without_good_node(PairAnalysis *analysis, PairRack *rack)
{
    guint poor_outside = 0, inside = 0;
    EACH(const PairEnd, end, rack->ends) {
        poor_outside += count_poor_partners(end, is_good_outside) > 0;
        inside += count_poor_partners(end, is_in_the_same_rack);
    }
    if (is_waiting(rack) || !poor_outside)
        return;
    if (!inside && analysis->spine_accused) {
        accuse_uplinks(analysis, rack, true);
        return;
    }
    EACH(PairEnd, end, rack->ends)
        if (rack->ends->len > 2)
            accuse_node(analysis, end, SUSPECT_RACK, "every node in it",
                        "with known-good partners: look at its switch");
        else if (count_poor_partners(end, is_good_in_an_open_rack))
            accuse_node(analysis, end, SUSPECT_NODE, "it",
                        "with known-good partners, and its rack has no other to try: look at its "
                        "network adapters and cables, and then at the rack's uplinks");
        else
            accuse_node(analysis, end, SUSPECT_RACK, "it",
                        "with other racks, and no test could tell its nodes from its uplinks or "
                        "the spine");
}

static bool has_good_node(const PairRack *rack)
{
    EACH(const PairEnd, end, rack->ends)
        if (end->good)
            return true;
    return false;
}

static void accuse_pair(PairAnalysis *analysis, const PairTest *test, SuspectKind kind,
                        const char *conclusion)
{
    const char *one = test->one->node->name ?: "?", *other = test->other->node->name ?: "?";
    bool in_order = strverscmp(one, other) < 0;
    g_autofree char *name = g_strdup_printf("%s and %s", in_order ? one : other, in_order ? other : one);
    Suspect *suspect = suspects_accuse(analysis->suspects, kind, name, conclusion, test->result);
    suspects_include(analysis->suspects, suspect, test->one->node);
    suspects_include(analysis->suspects, suspect, test->other->node);
}

static void doubt(CaseResult *result, const char *why)
{
    case_claim(result, (Claim){ ABOUT_SPEED, CLAIM_UNDECIDED,
                                pool_printf(result->pool, "%s, %s", result->standing.complaint, why),
                                "test these two nodes again, and look for a link that comes and goes" });
}

/* Judges a slow TEST of two good nodes on a clear path. */
static void judge_link(PairAnalysis *analysis, const PairTest *test)
{
    guint sound = 0, poor = 0, all = 0;
    EACH(const PairTest, meeting, test->one->tests)
        if (pair_partner(meeting, test->one) == test->other) {
            sound += meeting->sound;
            poor += meeting->poor;
            all++;
        }
    const Standing *standing = &test->result->standing;
    if (sound && standing->lag && consensus_is_far_behind(standing->metric->peers, standing->weakest.value))
        doubt(test->result, "but not when it was repeated");
    else if (sound)
        result_warn(analysis->result, WARN_FLEET, "%s: %s, but not when it was repeated",
                    test->result->bench_case->label, standing->complaint);
    else if (poor > 1)
        accuse_pair(analysis, test, SUSPECT_LINK,
                    "each is fast with other partners: look at the path between them");
    else if (all == 1 && analysis->round)
        book(analysis, test->one, test->other);
    else
        doubt(test->result, "and it could not be repeated");
}

static int next_round(const Record *record, const GPtrArray *tests)
{
    int last = 0;
    EACH(const CaseResult, test, tests)
        last = MAX(last, test->bench_case->retest);
    return record->ended || last >= MOST_ROUNDS ? 0 : last + 1;
}

void pairs_judge(Result *result, const GPtrArray *tests, Delivery *delivery, Suspects *suspects,
                 GPtrArray *retests)
{
    g_autoptr(Pool) pool = pool_new();
    guint booked_before = retests->len;
    PairAnalysis analysis = { result, suspects, retests, pair_graph(tests, delivery, pool),
                              next_round(result->record, tests) };
    EACH(PairEnd, end, analysis.graph.ends)
        if (!end->good && !end->astray && has_poor_test(end))
            judge_node(&analysis, end);
        else if (!end->good && !end->astray)
            test_afresh(&analysis, end);
    EACH(PairRack, rack, analysis.graph.racks)
        if (!rack->open && has_good_node(rack))
            judge_uplinks(&analysis, rack);
    EACH(PairRack, rack, analysis.graph.racks)
        if (!rack->open && !has_good_node(rack))
            judge_rack_without_good_node(&analysis, rack);
    EACH(const PairTest, test, analysis.graph.tests) {
        if (!test->poor || test->explained)
            continue;
        if (test->one->good && is_good_on_a_clear_path(test->one, test->other))
            judge_link(&analysis, test);
        else if (retests->len == booked_before)
            accuse_pair(&analysis, test, SUSPECT_PAIR,
                        "no known-good partner could tell whether it is one of them or the link");
    }
}
