/* A slow pair can be the fault of either node, or of the link between them. To tell which, each of the two is
 * retested with known-good partners, and one that is slow with two of them is bad. If neither is bad, the
 * pair runs again, and its link is blamed if it stays slow. Bad nodes of one rack are then paired with each
 * other: if they are fast together, the rack's uplinks are blamed instead. */
#include "fleet/pairs.h"

#include "base/text.h"
#include "fleet/peers.h"

/* The most rounds of retests. With an odd number of nodes the first tests take two rounds, since one node has
 * two partners, and then there is one round fewer. */
enum { MOST_RETESTS = 3 };

typedef enum {
    UNDECIDED,
    GOOD,    /* most of its first tests were sound */
    CLEARED, /* its first tests were not, but most of those with good partners were */
    BAD,
} CandidateState;

/* A node, and what is known of it so far. */
typedef struct {
    const Node *node;
    const char *hardware;
    GPtrArray *tests; /* of CaseResult */
    CandidateState state;
    bool booked;  /* it has a retest in the next round */
    bool waiting; /* it is not judged until that retest has run */
} Candidate;

typedef struct {
    Result *result;
    Suspects *suspects;
    GPtrArray *retests;
    const Case *model;
    GHashTable *by_name;
    GPtrArray *nodes, *good; /* of Candidate */
    guint turn; /* where in GOOD the search for a partner starts, so that the good nodes share the work */
    int round;  /* the number of the next round of retests, from 1 */
    int last_round;
    Pool *pool;
} PairAnalysis;

static Candidate *candidate_of(PairAnalysis *analysis, const Node *node)
{
    Candidate *candidate = g_hash_table_lookup(analysis->by_name, node->name);
    if (!candidate) {
        candidate = pool_alloc(analysis->pool, sizeof *candidate);
        *candidate = (Candidate){ node, pool_keep(analysis->pool, peers_hardware(node), g_free),
                                  pool_array(analysis->pool) };
        g_hash_table_insert(analysis->by_name, (void *)node->name, candidate);
        g_ptr_array_add(analysis->nodes, candidate);
    }
    return candidate;
}

static Candidate *partner_in(PairAnalysis *analysis, const CaseResult *test, const Candidate *candidate)
{
    Candidate *first = candidate_of(analysis, test->bench_case->team->pdata[0]);
    return first == candidate ? candidate_of(analysis, test->bench_case->team->pdata[1]) : first;
}

static int retest_number(const CaseResult *test)
{
    return MIN(test->bench_case->retest, MOST_RETESTS);
}

typedef struct {
    int sound, poor, all;
} Tally;

static void count(Tally *tally, const CaseResult *test)
{
    tally->sound += test->standing.sound;
    tally->poor += test->standing.complaint != NULL;
    tally->all++;
}

static bool is_known_good(const Candidate *candidate)
{
    return candidate->state == GOOD || candidate->state == CLEARED;
}

/* Counts CANDIDATE's tests with PARTNER, or with all known-good nodes if PARTNER is NULL. */
static Tally meetings(PairAnalysis *analysis, const Candidate *candidate, const Candidate *partner)
{
    Tally tally = { 0 };
    EACH(const CaseResult, test, candidate->tests)
        if (partner ? partner_in(analysis, test, candidate) == partner
                    : is_known_good(partner_in(analysis, test, candidate)))
            count(&tally, test);
    return tally;
}

/* Asks for a retest of the two nodes. Returns false if no round is left for it. */
static bool book(PairAnalysis *analysis, Candidate *one, Candidate *other)
{
    if (analysis->round > analysis->last_round)
        return false;
    Retest *retest = pool_alloc(analysis->result->pool, sizeof *retest);
    *retest = (Retest){ analysis->model, one->node, other->node, analysis->round };
    g_ptr_array_add(analysis->retests, retest);
    one->booked = other->booked = true;
    return true;
}

static bool share_rack(const Candidate *one, const Candidate *other)
{
    return one->node->group && text_is(one->node->group, other->node->group);
}

/* Picks a good node that CANDIDATE has not been paired with, or NULL. What matters most is that it has the
 * hardware of CANDIDATE's first partner, since otherwise the retest would have no peers. Next it should be in
 * another rack, and last it should have no other retest in this round. */
static Candidate *choose_partner(PairAnalysis *analysis, const Candidate *candidate)
{
    Candidate *chosen = NULL;
    const Candidate *first = partner_in(analysis, candidate->tests->pdata[0], candidate);
    int best = -1;
    for (guint i = 0; i < analysis->good->len && best < 7; i++) {
        Candidate *other = analysis->good->pdata[analysis->turn++ % analysis->good->len];
        int merit = !other->booked + 2 * !share_rack(candidate, other) +
                    4 * text_is(first->hardware, other->hardware);
        if (merit > best && !meetings(analysis, candidate, other).all) {
            chosen = other;
            best = merit;
        }
    }
    return chosen;
}

static void decide_node(PairAnalysis *analysis, Candidate *candidate)
{
    Tally tally = meetings(analysis, candidate, NULL);
    Candidate *partner =
        tally.poor < 2 || tally.poor == tally.sound ? choose_partner(analysis, candidate) : NULL;
    candidate->waiting = partner && book(analysis, candidate, partner);
    if (!candidate->waiting && tally.poor > tally.sound)
        candidate->state = BAD;
}

static void decide_nodes(PairAnalysis *analysis)
{
    g_autoptr(GPtrArray) doubtful = g_ptr_array_new();
    EACH(Candidate, candidate, analysis->nodes) {
        Tally first = { 0 };
        EACH(const CaseResult, test, candidate->tests)
            if (!retest_number(test))
                count(&first, test);
        if (first.all == 2)
            analysis->last_round = MOST_RETESTS - 1;
        candidate->state = first.sound > first.poor ? GOOD : UNDECIDED;
        if (candidate->state == GOOD || first.poor)
            g_ptr_array_add(candidate->state == GOOD ? analysis->good : doubtful, candidate);
    }
    /* Nodes are cleared before any is found bad, because a cleared node is known to be good, and so its slow
     * first test counts against its partner. */
    g_autoptr(GPtrArray) cleared = g_ptr_array_new();
    EACH(Candidate, candidate, doubtful) {
        Tally tally = meetings(analysis, candidate, NULL);
        if (tally.sound > tally.poor)
            g_ptr_array_add(cleared, candidate);
    }
    EACH(Candidate, candidate, cleared)
        candidate->state = CLEARED;
    EACH(Candidate, candidate, doubtful)
        if (candidate->state != CLEARED)
            decide_node(analysis, candidate);
}

static void accuse(PairAnalysis *analysis, const Candidate *candidate, SuspectKind kind,
                   const char *conclusion)
{
    EACH(CaseResult, test, candidate->tests) {
        Suspect *suspect = suspects_accuse(
            analysis->suspects, kind, kind == SUSPECT_RACK ? candidate->node->group : candidate->node->name,
            conclusion, test);
        suspect_include(suspect, candidate->node);
    }
}

/* Counts CANDIDATE's tests with the other bad nodes of its rack. */
static Tally meetings_inside(PairAnalysis *analysis, const Candidate *candidate)
{
    Tally inside = { 0 };
    EACH(const CaseResult, test, candidate->tests)
        if (partner_in(analysis, test, candidate)->state == BAD &&
            share_rack(candidate, partner_in(analysis, test, candidate)))
            count(&inside, test);
    return inside;
}

/* Blames each of one rack's BAD nodes either on itself or on the rack, of which SIZE nodes were tested. A bad
 * node that had no other to be paired with is judged as most of the others were. */
static void judge_rack(PairAnalysis *analysis, const GPtrArray *bad, guint size)
{
    bool has_outside = size < analysis->nodes->len, whole = has_outside && bad->len == size && size > 2;
    Candidate *single = NULL;
    int lead = 0; /* how many more of the tests inside the rack were sound than poor */
    EACH(Candidate, candidate, bad) {
        Tally inside = meetings_inside(analysis, candidate);
        lead += inside.sound - inside.poor;
        if (!has_outside || inside.all)
            continue;
        if (single)
            book(analysis, g_steal_pointer(&single), candidate);
        else
            single = candidate;
    }
    EACH(Candidate, candidate, bad) {
        Tally inside = meetings_inside(analysis, candidate);
        if (inside.all ? inside.sound : lead > 0)
            accuse(analysis, candidate, SUSPECT_RACK,
                   "its nodes are fast with each other and slow with other racks: look at its uplinks");
        else if (whole)
            accuse(analysis, candidate, SUSPECT_RACK,
                   "every node in it is slow with known-good partners: look at its switch");
        else
            accuse(analysis, candidate, SUSPECT_NODE,
                   "it is slow with known-good partners too: look at its network adapters and cables");
    }
}

static void judge_racks(PairAnalysis *analysis)
{
    typedef struct {
        GPtrArray *bad;
        guint size;
    } Rack;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) racks = g_ptr_array_new();
    EACH(Candidate, candidate, analysis->nodes) {
        Rack *rack = candidate->node->group ? g_hash_table_lookup(by_name, candidate->node->group) : NULL;
        if (!rack) {
            g_ptr_array_add(racks, rack = pool_alloc(analysis->pool, sizeof *rack));
            rack->bad = pool_array(analysis->pool);
        }
        if (candidate->node->group)
            g_hash_table_insert(by_name, (void *)candidate->node->group, rack);
        rack->size++;
        if (candidate->state == BAD)
            g_ptr_array_add(rack->bad, candidate);
    }
    EACH(const Rack, rack, racks)
        judge_rack(analysis, rack->bad, rack->size);
}

/* Handles a slow TEST of which neither node is bad: it asks for a repeat, or blames the link or the pair. */
static void judge_link(PairAnalysis *analysis, CaseResult *test, Candidate *one, Candidate *other)
{
    Tally tally = meetings(analysis, one, other);
    bool unexplained = one->state == UNDECIDED || other->state == UNDECIDED;
    if (tally.sound) {
        result_warn(analysis->result, WARN_FLEET, "%s: %s, but not when it was repeated",
                    test->bench_case->label, test->standing.complaint);
        return;
    }
    if (one->waiting || other->waiting || (!unexplained && tally.all == 1 && book(analysis, one, other)))
        return;
    bool in_order = strverscmp(one->node->name, other->node->name) < 0;
    g_autofree char *name = g_strdup_printf("%s and %s", (in_order ? one : other)->node->name,
                                            (in_order ? other : one)->node->name);
    Suspect *suspect =
        suspects_accuse(analysis->suspects, unexplained ? SUSPECT_PAIR : SUSPECT_LINK, name,
                        unexplained ? "no known-good partner could tell whether it is one of them or the link"
                                    : "each is fast with other partners: look at the path between them",
                        test);
    suspect_include(suspect, one->node);
    suspect_include(suspect, other->node);
}

void pairs_judge(Result *result, const GPtrArray *tests, Suspects *suspects, GPtrArray *retests)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    PairAnalysis analysis = { result,
                              suspects,
                              retests,
                              ((CaseResult *)tests->pdata[0])->bench_case,
                              by_name,
                              pool_array(pool),
                              pool_array(pool),
                              .round = 1,
                              .last_round = MOST_RETESTS,
                              .pool = pool };
    EACH(CaseResult, test, tests) {
        analysis.round = MAX(analysis.round, retest_number(test) + 1);
        EACH(const Node, node, test->bench_case->team)
            g_ptr_array_add(candidate_of(&analysis, node)->tests, test);
    }
    decide_nodes(&analysis);
    judge_racks(&analysis);
    EACH(CaseResult, test, tests) {
        Candidate *one = candidate_of(&analysis, test->bench_case->team->pdata[0]),
                  *other = partner_in(&analysis, test, one);
        if (test->standing.complaint && one->state != BAD && other->state != BAD)
            judge_link(&analysis, test, one, other);
    }
}
