/* A slow pair has three explanations. Each of its nodes meets known-good partners, and one that is slow with
 * two is bad. If neither is, the pair runs again, and is a bad link if it stays slow. Bad nodes of one rack
 * then meet each other: if they are fast together, it is the way out of their rack that is slow. */
#include "fleet/pairs.h"

#include "base/text.h"
#include "judge/judge.h"

enum { MOST_RETESTS = 3 }; /* rounds of them; one fewer if an odd node out made the first take two */

typedef enum { UNDECIDED, GOOD, CLEARED, BAD } CandidateState;

typedef struct {
    const Node *node;
    GPtrArray *tests; /* of CaseResult */
    CandidateState state;
    bool booked;  /* for the next round */
    bool waiting; /* for the evidence that would decide it */
} Candidate;

typedef struct {
    Result *result;
    const Case *model;
    GHashTable *by_name;
    GPtrArray *nodes, *good;
    guint turn; /* among the good, so that the work is shared */
    int round;  /* of the retests to come, from 1 */
    int last_round;
    Pool *pool;
} Inquiry;

static Candidate *candidate_of(Inquiry *inquiry, const Node *node)
{
    Candidate *candidate = g_hash_table_lookup(inquiry->by_name, node->name);
    if (!candidate) {
        candidate = pool_alloc(inquiry->pool, sizeof *candidate);
        *candidate = (Candidate){ node, pool_array(inquiry->pool) };
        g_hash_table_insert(inquiry->by_name, (void *)node->name, candidate);
        g_ptr_array_add(inquiry->nodes, candidate);
    }
    return candidate;
}

static Candidate *partner_in(Inquiry *inquiry, const CaseResult *test, const Candidate *candidate)
{
    Candidate *first = candidate_of(inquiry, test->bench_case->team->pdata[0]);
    return first == candidate ? candidate_of(inquiry, test->bench_case->team->pdata[1]) : first;
}

static int retest_number(const CaseResult *test)
{
    const char *number = json_text_at(test->bench_case->params, PARAM_RETEST);
    return number ? (int)CLAMP(g_ascii_strtoll(number, NULL, 10), 1, MOST_RETESTS) : 0;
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

/* With PARTNER, or if that is NULL with every known-good one. */
static Tally meetings(Inquiry *inquiry, const Candidate *candidate, const Candidate *partner)
{
    Tally tally = { 0 };
    EACH(const CaseResult, test, candidate->tests)
        if (partner ? partner_in(inquiry, test, candidate) == partner
                    : is_known_good(partner_in(inquiry, test, candidate)))
            count(&tally, test);
    return tally;
}

static bool book(Inquiry *inquiry, Candidate *one, Candidate *other)
{
    if (inquiry->round > inquiry->last_round)
        return false;
    Retest *retest = pool_alloc(inquiry->result->pool, sizeof *retest);
    *retest = (Retest){ inquiry->model, one->node, other->node, inquiry->round };
    g_ptr_array_add(inquiry->result->retests, retest);
    one->booked = other->booked = true;
    return true;
}

static bool share_rack(const Candidate *one, const Candidate *other)
{
    return one->node->group && text_is(one->node->group, other->node->group);
}

/* By what peers.c classes nodes on. */
static bool alike(const Node *one, const Node *other)
{
    return text_is(one->hardware, other->hardware) && one->cpus == other->cpus && one->gpus == other->gpus;
}

/* A stranger. Above all it is like the node's first partner, or the retest would have no peers to be judged
 * by; then from another rack; then free. */
static Candidate *choose_partner(Inquiry *inquiry, const Candidate *candidate)
{
    Candidate *chosen = NULL;
    const Candidate *first = partner_in(inquiry, candidate->tests->pdata[0], candidate);
    int best = -1;
    for (guint i = 0; i < inquiry->good->len && best < 7; i++) {
        Candidate *other = inquiry->good->pdata[inquiry->turn++ % inquiry->good->len];
        int merit = !other->booked + 2 * !share_rack(candidate, other) + 4 * alike(first->node, other->node);
        if (merit > best && !meetings(inquiry, candidate, other).all) {
            chosen = other;
            best = merit;
        }
    }
    return chosen;
}

static void decide_node(Inquiry *inquiry, Candidate *candidate)
{
    Tally tally = meetings(inquiry, candidate, NULL);
    Candidate *partner =
        tally.poor < 2 || tally.poor == tally.sound ? choose_partner(inquiry, candidate) : NULL;
    candidate->waiting = partner && book(inquiry, candidate, partner);
    if (!candidate->waiting && tally.poor > tally.sound)
        candidate->state = BAD;
}

static void decide_nodes(Inquiry *inquiry)
{
    g_autoptr(GPtrArray) doubtful = g_ptr_array_new();
    EACH(Candidate, candidate, inquiry->nodes) {
        Tally first = { 0 };
        EACH(const CaseResult, test, candidate->tests)
            if (!retest_number(test))
                count(&first, test);
        if (first.all == 2)
            inquiry->last_round = MOST_RETESTS - 1;
        candidate->state = first.sound > first.poor ? GOOD : UNDECIDED;
        if (candidate->state == GOOD || first.poor)
            g_ptr_array_add(candidate->state == GOOD ? inquiry->good : doubtful, candidate);
    }
    /* A node that is cleared becomes a witness against its first partner. */
    g_autoptr(GPtrArray) cleared = g_ptr_array_new();
    EACH(Candidate, candidate, doubtful) {
        Tally tally = meetings(inquiry, candidate, NULL);
        if (tally.sound > tally.poor)
            g_ptr_array_add(cleared, candidate);
    }
    EACH(Candidate, candidate, cleared)
        candidate->state = CLEARED;
    EACH(Candidate, candidate, doubtful)
        if (candidate->state != CLEARED)
            decide_node(inquiry, candidate);
}

static void accuse(Inquiry *inquiry, const Candidate *candidate, SuspectKind kind, const char *conclusion)
{
    EACH(CaseResult, test, candidate->tests) {
        Suspect *suspect = fleet_accuse(inquiry->result, kind,
                                        kind == SUSPECT_RACK ? candidate->node->group : candidate->node->name,
                                        conclusion, test);
        suspect_include(suspect, candidate->node);
    }
}

/* Of its tests, those with other bad nodes of its rack. */
static Tally meetings_inside(Inquiry *inquiry, const Candidate *candidate)
{
    Tally inside = { 0 };
    EACH(const CaseResult, test, candidate->tests)
        if (partner_in(inquiry, test, candidate)->state == BAD &&
            share_rack(candidate, partner_in(inquiry, test, candidate)))
            count(&inside, test);
    return inside;
}

/* BAD is of the rack's bad nodes, of SIZE that were tested. An odd one out goes with the majority. */
static void judge_rack(Inquiry *inquiry, const GPtrArray *bad, guint size)
{
    bool has_outside = size < inquiry->nodes->len, whole = has_outside && bad->len == size && size > 2;
    Candidate *single = NULL;
    int lead = 0; /* of the sound tests inside it over the poor */
    EACH(Candidate, candidate, bad) {
        Tally inside = meetings_inside(inquiry, candidate);
        lead += inside.sound - inside.poor;
        if (!has_outside || inside.all)
            continue;
        if (single)
            book(inquiry, g_steal_pointer(&single), candidate);
        else
            single = candidate;
    }
    EACH(Candidate, candidate, bad) {
        Tally inside = meetings_inside(inquiry, candidate);
        if (inside.all ? inside.sound : lead > 0)
            accuse(inquiry, candidate, SUSPECT_RACK,
                   "its nodes are fast with each other and slow with other racks: look at its uplinks");
        else if (whole)
            accuse(inquiry, candidate, SUSPECT_RACK,
                   "every node in it is slow with known-good partners: look at its switch");
        else
            accuse(inquiry, candidate, SUSPECT_NODE,
                   "it is slow with known-good partners too: look at its network adapters and cables");
    }
}

static void judge_racks(Inquiry *inquiry)
{
    typedef struct {
        GPtrArray *bad;
        guint size;
    } Rack;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) racks = g_ptr_array_new();
    EACH(Candidate, candidate, inquiry->nodes) {
        Rack *rack = candidate->node->group ? g_hash_table_lookup(by_name, candidate->node->group) : NULL;
        if (!rack) {
            g_ptr_array_add(racks, rack = pool_alloc(inquiry->pool, sizeof *rack));
            rack->bad = pool_array(inquiry->pool);
        }
        if (candidate->node->group)
            g_hash_table_insert(by_name, (void *)candidate->node->group, rack);
        rack->size++;
        if (candidate->state == BAD)
            g_ptr_array_add(rack->bad, candidate);
    }
    EACH(const Rack, rack, racks)
        judge_rack(inquiry, rack->bad, rack->size);
}

/* For a poor TEST that no bad node explains. */
static void judge_link(Inquiry *inquiry, CaseResult *test, Candidate *one, Candidate *other)
{
    Tally tally = meetings(inquiry, one, other);
    bool unexplained = one->state == UNDECIDED || other->state == UNDECIDED;
    if (tally.sound) {
        result_warn(inquiry->result, "%s: %s, but not when it was repeated", test->bench_case->label,
                    test->standing.complaint);
        return;
    }
    if (one->waiting || other->waiting || (!unexplained && tally.all == 1 && book(inquiry, one, other)))
        return;
    bool in_order = strverscmp(one->node->name, other->node->name) < 0;
    g_autofree char *name = g_strdup_printf("%s and %s", (in_order ? one : other)->node->name,
                                            (in_order ? other : one)->node->name);
    Suspect *suspect =
        fleet_accuse(inquiry->result, unexplained ? SUSPECT_PAIR : SUSPECT_LINK, name,
                     unexplained ? "no known-good partner could tell whether it is one of them or the link"
                                 : "each is fast with other partners: look at the path between them",
                     test);
    suspect_include(suspect, one->node);
    suspect_include(suspect, other->node);
}

void judge_pairs(Result *result, const GPtrArray *tests)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Inquiry inquiry = { result,
                        ((CaseResult *)tests->pdata[0])->bench_case,
                        by_name,
                        pool_array(pool),
                        pool_array(pool),
                        .round = 1,
                        .last_round = MOST_RETESTS,
                        .pool = pool };
    EACH(CaseResult, test, tests) {
        inquiry.round = MAX(inquiry.round, retest_number(test) + 1);
        EACH(const Node, node, test->bench_case->team)
            g_ptr_array_add(candidate_of(&inquiry, node)->tests, test);
    }
    decide_nodes(&inquiry);
    judge_racks(&inquiry);
    EACH(CaseResult, test, tests) {
        Candidate *one = candidate_of(&inquiry, test->bench_case->team->pdata[0]),
                  *other = partner_in(&inquiry, test, one);
        if (test->standing.complaint && one->state != BAD && other->state != BAD)
            judge_link(&inquiry, test, one, other);
    }
}
