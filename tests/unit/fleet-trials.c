/* Seeded trials of made-up fleets with every kind of fault. docs/reliability.md has the method and the
 * targets. With `-m thorough` this is the large trial whose figures that page gives. */
#include "made-up-fleet.h"
#include "plan/teams.h"

#define LEAST_LOSS 0.3
#define MOST_BAD 0.6

typedef enum { PLANT_NODE, PLANT_NIC, PLANT_LINK, PLANT_UPLINK, PLANT_SPINE, PLANT_COUNT } Plant;
static const char *const part_names[] = { "nodes", "NICs", "links", "uplinks", "spines" };

typedef struct {
    int faulty, false_passes, healthy_fleets, healthy_passes, most_rounds;
    int parts[PLANT_COUNT], named[PLANT_COUNT]; /* of those that have healthy peers */
    int healthy, blamed;
} Score;

/* Half of the faults are as small as one can be that must be found. */
static double some_loss(GRand *random)
{
    return g_rand_boolean(random) ? LEAST_LOSS : g_rand_double_range(random, LEAST_LOSS, 0.99);
}

/* Picks COUNT of ALL places: side by side, evenly spaced, or anywhere. */
static void pick(bool *picked, int count, int all, GRand *random)
{
    int pattern = g_rand_int_range(random, 0, 4), start = g_rand_int_range(random, 0, all);
    for (int i = 0; i < count; i++) {
        int at = pattern == 0   ? start + i
                 : pattern == 1 ? start + i * all / count
                                : g_rand_int_range(random, 0, all);
        while (picked[at % all])
            at++;
        picked[at % all] = true;
    }
}

static int rack_count(const MadeUpFleet *fleet)
{
    return rack_of(fleet, fleet->count - 1) + 1;
}

static bool is_bad(const MadeUpNode *node)
{
    return node->loss > 0 || node->nic_loss > 0;
}

/* A link can be found only if a pair crosses it, so these are among the first pairs of the nodes that are
 * left.
 */
static void break_links(MadeUpFleet *fleet, GRand *random)
{
    int left[MOST_NODES], count = 0;
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *nodes = nodes_of(fleet, &(Workload){ 0 }, pool);
    g_ptr_array_sort(nodes, nodes_by_rack);
    EACH(const Node, node, nodes)
        if (fleet->nodes[number_of(node)].loss == 0)
            left[count++] = number_of(node);
    for (int i = count < 2 ? 0 : g_rand_int_range(random, 1, count / 16 + 2); i > 0; i--) {
        int at = g_rand_int_range(random, 0, count / 2);
        fleet->nodes[left[at]].link_to = left[at + count / 2] + 1;
        fleet->nodes[left[at]].link_loss = some_loss(random);
    }
}

/* One fleet in six is healthy, half have one kind of fault, and the rest have several. */
static void make_faults(MadeUpFleet *fleet, GRand *random)
{
    int draw = g_rand_int_range(random, 0, 6), racks = rack_count(fleet);
    int kinds = draw == 0  ? 0
                : draw < 4 ? 1 << g_rand_int_range(random, 0, PLANT_COUNT)
                           : g_rand_int_range(random, 1, 1 << PLANT_COUNT);
    bool nodes = kinds & 1 << PLANT_NODE, nics = kinds & 1 << PLANT_NIC, bad[MOST_NODES] = { false },
         slow[MOST_NODES] = { false };
    if (nodes || nics)
        pick(bad, g_rand_int_range(random, 1, (int)(MOST_BAD * fleet->count) + 1), fleet->count, random);
    for (int n = 0; n < fleet->count; n++)
        if (bad[n])
            *(nodes && (!nics || g_rand_boolean(random)) ? &fleet->nodes[n].loss
                                                         : &fleet->nodes[n].nic_loss) = some_loss(random);
    if (kinds & 1 << PLANT_LINK)
        break_links(fleet, random);
    if (kinds & 1 << PLANT_UPLINK && racks > 1)
        pick(slow, g_rand_int_range(random, 1, (int)(MOST_BAD * racks) + 1), racks, random);
    for (int rack = 0; rack < racks; rack++)
        fleet->uplink_loss[rack] = slow[rack] ? some_loss(random) : 0;
    if (kinds & 1 << PLANT_SPINE && racks > 1)
        fleet->spine_loss = some_loss(random);
}

/* What a fleet's suspects name. */
typedef struct {
    bool node[MOST_NODES], link[MOST_NODES], rack[MOST_NODES], fabric;
    bool wrongly[MOST_NODES]; /* the node is in a suspect that has no faulty part */
} Named;

static bool has_fault(const MadeUpFleet *fleet, const Suspect *suspect)
{
    EACH(const Node, node, suspect->nodes) {
        int n = number_of(node);
        const MadeUpNode *own = &fleet->nodes[n];
        bool way_out = fleet->uplink_loss[rack_of(fleet, n)] > 0 || fleet->spine_loss > 0;
        if (is_bad(own) || (suspect->kind != SUSPECT_NODE && (own->link_to || way_out)))
            return true;
    }
    return false;
}

static void read_suspects(const MadeUpFleet *fleet, Named *named)
{
    EACH(const Suspect, suspect, fleet->result->suspects) {
        bool right = has_fault(fleet, suspect);
        named->fabric |= suspect->kind == SUSPECT_FABRIC;
        EACH(const Node, node, suspect->nodes) {
            int n = number_of(node);
            named->node[n] |= suspect->kind == SUSPECT_NODE;
            named->link[n] |= suspect->kind == SUSPECT_LINK;
            named->rack[rack_of(fleet, n)] |= suspect->kind == SUSPECT_RACK;
            named->wrongly[n] |= !right;
        }
    }
}

static void count_part(Score *score, Plant part, bool has_healthy_peers, bool named)
{
    score->parts[part] += has_healthy_peers;
    score->named[part] += has_healthy_peers && named;
}

/* A part has healthy peers if the same test could be run on healthy parts alone, and if a test could reach it
 * through healthy parts alone. Returns whether the fleet has any fault that a test can cross. */
static bool count_parts(const MadeUpFleet *fleet, const Named *named, Score *score)
{
    int healthy[MOST_NODES] = { 0 }, sound = 0, open = 0, paired = 0;
    bool faulty = false;
    for (int n = 0; n < fleet->count; n++)
        healthy[rack_of(fleet, n)] += !is_bad(&fleet->nodes[n]);
    for (int rack = 0; rack < rack_count(fleet); rack++) {
        bool way_out = fleet->uplink_loss[rack] == 0 && fleet->spine_loss == 0;
        sound += way_out ? healthy[rack] : 0;
        open += way_out && healthy[rack];
        paired += healthy[rack] > 1;
    }
    for (int n = 0; n < fleet->count; n++) {
        const MadeUpNode *own = &fleet->nodes[n];
        int rack = rack_of(fleet, n), far = own->link_to ? rack_of(fleet, own->link_to - 1) : rack;
        bool way_out = fleet->uplink_loss[rack] == 0 && fleet->spine_loss == 0;
        if (own->loss > 0)
            count_part(score, PLANT_NODE, true, named->node[n]);
        /* A rack all of whose adapters are bad cannot be told from one with a bad switch. */
        if (own->nic_loss > 0)
            count_part(score, PLANT_NIC, healthy[rack] > 1 || (way_out && sound > 1),
                       named->node[n] || (!healthy[rack] && named->rack[rack]));
        if (own->link_to)
            count_part(score, PLANT_LINK,
                       way_out && fleet->uplink_loss[far] == 0 && sound > 3 && !is_bad(own) &&
                           !is_bad(&fleet->nodes[own->link_to - 1]) &&
                           (far == rack || healthy[rack] + healthy[far] > 2),
                       named->link[n] && named->link[own->link_to - 1]);
        faulty |= is_bad(own) || own->link_to;
    }
    for (int rack = 0; rack < rack_count(fleet); rack++) {
        if (fleet->uplink_loss[rack] > 0)
            count_part(score, PLANT_UPLINK, healthy[rack] > 1 && open > 1, named->rack[rack]);
        faulty |= fleet->uplink_loss[rack] > 0;
    }
    if (fleet->spine_loss > 0)
        count_part(score, PLANT_SPINE, paired > 1, named->fabric);
    return faulty || fleet->spine_loss > 0;
}

/* Whether no pair is healthy, though every node is sound by itself. Only a gate can find that. */
static bool is_slow_throughout(const MadeUpFleet *fleet)
{
    for (int one = 0; one < fleet->count; one++)
        for (int other = 0; other < one; other++) {
            const MadeUpNode *a = &fleet->nodes[one], *b = &fleet->nodes[other];
            int here = rack_of(fleet, one), there = rack_of(fleet, other);
            double way =
                here == there ? 0 : fleet->spine_loss + fleet->uplink_loss[here] + fleet->uplink_loss[there];
            if (a->loss + b->loss > 0 ||
                (a->nic_loss + b->nic_loss + way == 0 && a->link_to != other + 1 && b->link_to != one + 1))
                return false;
        }
    return true;
}

static void try_fleet(int count, guint32 seed, Score *score)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Pool) pool = pool_new();
    MadeUpFleet *fleet = pool_alloc(pool, sizeof *fleet);
    fleet->count = count;
    fleet->rack_size = 4 << g_rand_int_range(random, 0, count < 32 ? 2 : 4);
    fleet->noise = g_rand_double_range(random, 0.005, 0.02);
    fleet->tail = g_rand_double_range(random, 0, 0.02);
    make_faults(fleet, random);
    if (count > 2 && is_slow_throughout(fleet))
        fleet->pairs = "min: 376";
    simulate(fleet, suite_of(fleet, pool), random, pool);

    Named *named = pool_alloc(pool, sizeof *named);
    read_suspects(fleet, named);
    bool faulty = count_parts(fleet, named, score), passed = fleet->result->verdict == VERDICT_PASS;
    if (faulty && passed)
        g_test_message("the faulty fleet of %d nodes with seed %u passed", count, seed);
    score->faulty += faulty;
    score->false_passes += faulty && passed;
    /* Two nodes make one pair, which has no peer. */
    score->healthy_fleets += !faulty && count > 2;
    score->healthy_passes += !faulty && passed;
    score->most_rounds = MAX(score->most_rounds, fleet->pair_rounds);
    for (int n = 0; n < count; n++) {
        score->healthy += !is_bad(&fleet->nodes[n]);
        score->blamed += named->wrongly[n];
    }
}

static void test_faulty_fleets_never_pass_and_the_right_parts_are_named(void)
{
    static const struct {
        int least, most, quick, thorough;
    } sizes[] = {
        { 2, 7, 240, 6000 }, { 8, 63, 56, 3000 }, { 64, 255, 8, 600 }, { 256, MOST_NODES, 1, 150 }
    };
    Score all = { 0 };
    guint32 seed = 0;
    int parts = 0, named = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        Score score = { 0 };
        int fleets = g_test_thorough() ? sizes[i].thorough : sizes[i].quick;
        for (int k = 0; k < fleets; k++)
            try_fleet(sizes[i].most - k * (sizes[i].most - sizes[i].least + 1) / fleets, seed++, &score);
        g_test_message(
            "%d to %d nodes: %d of %d faulty fleets passed, and %d of %d healthy ones; %d of %d healthy "
            "nodes were blamed; up to %d rounds of pairs",
            sizes[i].least, sizes[i].most, score.false_passes, score.faulty, score.healthy_passes,
            score.healthy_fleets, score.blamed, score.healthy, score.most_rounds);
        for (Plant part = 0; part < PLANT_COUNT; part++) {
            g_test_message("    %d of %d %s were named", score.named[part], score.parts[part],
                           part_names[part]);
            parts += score.parts[part];
            named += score.named[part];
            all.parts[part] += score.parts[part];
        }
        all.false_passes += score.false_passes;
        all.healthy += score.healthy;
        all.blamed += score.blamed;
        all.healthy_fleets += score.healthy_fleets;
        all.healthy_passes += score.healthy_passes;
    }
    for (Plant part = 0; part < PLANT_COUNT; part++)
        g_assert_cmpint(all.parts[part], >=, 10);
    g_assert_cmpint(all.false_passes, ==, 0);
    g_assert_cmpint(100L * named, >=, 99L * parts);
    g_assert_cmpint(1000L * all.blamed, <=, all.healthy);
    g_assert_cmpint(100L * all.healthy_passes, >=, 95L * all.healthy_fleets);
}

/* A smaller loss than must be found, in the few nodes that a real delivery has. */
static void test_a_few_nodes_that_lack_a_fifth_are_named(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int slow = 0, found = 0;
    for (int trial = 0; trial < (g_test_thorough() ? 400 : 40); trial++) {
        g_autoptr(Pool) pool = pool_new();
        MadeUpFleet *fleet = pool_alloc(pool, sizeof *fleet);
        fleet->count = 64;
        fleet->noise = 0.02;
        for (int i = 0; i < 3; i++) {
            MadeUpNode *node = &fleet->nodes[g_rand_int_range(random, 0, fleet->count)];
            *(i ? &node->nic_loss : &node->loss) = 0.2;
        }
        simulate(fleet, suite_of(fleet, pool), random, pool);
        Named *named = pool_alloc(pool, sizeof *named);
        read_suspects(fleet, named);
        for (int n = 0; n < fleet->count; n++) {
            slow += is_bad(&fleet->nodes[n]);
            found += is_bad(&fleet->nodes[n]) && named->node[n];
        }
    }
    g_test_message("%d of %d nodes that were 20%% slow were named", found, slow);
    g_assert_cmpint(100L * found, >=, 99L * slow);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fleet/trials", test_faulty_fleets_never_pass_and_the_right_parts_are_named);
    g_test_add_func("/fleet/a-fifth", test_a_few_nodes_that_lack_a_fifth_are_named);
    return g_test_run();
}
