#include "workloads/rdma/rails.h"

#include "base/quantity.h"
#include "base/text.h"

enum { BRIDGE_FUNCTIONS = 4 };

#define BUSY_SHARE 0.05 /* of a link */

static bool is_named(const Nic *nic, const char *name)
{
    return text_is(nic->name, name) || text_is(nic->device, name);
}

static bool keep_only(const GPtrArray *nics, const GPtrArray *names, Error **err)
{
    g_autoptr(GPtrArray) known = words_new();
    EACH(const Nic, nic, nics)
        words_add(known, nic->name, NULL);
    EACH(const char, name, names) {
        const Nic *found = NULL;
        EACH(const Nic, nic, nics)
            found = is_named(nic, name) && (!found || found->left_out) ? nic : found;
        if (found && !found->left_out)
            continue;
        g_autofree char *hint = text_suggest(name, words_end(known), "the ports are");
        error_set(err, "%s cannot be tested: %s", name, found ? found->left_out : "there is no such port");
        return error_hint(err, "%s",
                          found ? found->remedy ?: "'seatrial check' shows the ports' states" : hint);
    }
    EACH(Nic, nic, nics) {
        bool named = false;
        EACH(const char, name, names)
            named |= is_named(nic, name);
        nic->left_out = named ? nic->left_out : "--nic does not name it";
    }
    return true;
}

/* An HGX B200 or B300 manages its NVSwitches through a ConnectX chip with four InfiniBand functions, which
 * look active and lead to no other node. No adapter has more than two ports. */
static void leave_out_bridges(const GPtrArray *nics)
{
    EACH(Nic, nic, nics) {
        int functions = 0;
        EACH(const Nic, other, nics)
            functions += nic->address && other->address && !other->virtual_function &&
                         text_is(other->layer, LAYER_INFINIBAND) &&
                         strncmp(other->address, nic->address, strlen(nic->address) - 1) == 0;
        if (!nic->left_out && functions == BRIDGE_FUNCTIONS)
            nic->left_out = "it is one of the four functions that manage the NVSwitches";
    }
}

static int count_model(const GPtrArray *nics, const Nic *like, bool only_tested)
{
    int count = 0;
    EACH(const Nic, nic, nics)
        count += text_is(nic->model, like->model) && !(only_tested && nic->left_out);
    return count;
}

/* Nothing marks a port as being for management, so this guesses. Such a port is on Ethernet, where RoCE is
 * often not set up, and the node has either more ports of another model, or as many that are not on
 * Ethernet. */
static void leave_out_management(const GPtrArray *nics)
{
    EACH(Nic, nic, nics)
        EACH(const Nic, other, nics) {
            if (nic->left_out || other->left_out)
                continue;
            int lead = count_model(nics, other, true) - count_model(nics, nic, false);
            nic->secondary |= lead > 0 && !other->software;
            if (nic->software && !other->software)
                nic->left_out = "it is made in software, and the node has real ones";
            else if (text_is(nic->layer, LAYER_ETHERNET) && !other->software &&
                     lead >= text_is(other->layer, LAYER_ETHERNET))
                nic->left_out = "it seems to be for management or storage; --nic tests it";
        }
}

/* Other traffic would make a healthy port look slow. A busy storage port is left out rather than refused,
 * since its traffic may never stop. */
static bool none_is_busy(const GPtrArray *nics, Error **err)
{
    EACH(Nic, nic, nics) {
        if (nic->left_out || !nic->link || nic->traffic < BUSY_SHARE * nic->link)
            continue;
        if (!nic->secondary) {
            error_set(err, "%s is in use, with %s Gb/s of other traffic", nic->name,
                      number_rounded(nic->traffic, 3).text);
            return error_hint(err, "stop whatever uses it, or choose other ports with --nic");
        }
        nic->left_out = "it is in use, and seems to be for storage";
    }
    return true;
}

static bool any_is_left(const GPtrArray *nics, Error **err)
{
    const Nic *example = NULL;
    EACH(const Nic, nic, nics) {
        if (!nic->left_out)
            return true;
        example = example && (example->remedy || !nic->remedy) ? example : nic;
    }
    if (!example) {
        error_set(err, "there is no RDMA device in /sys/class/infiniband");
        return error_hint(err, "load the NICs' RDMA driver, such as mlx5_ib or efa; in a pod, see that it is "
                               "given the NICs");
    }
    error_set(err, "no RDMA port can be tested: for %s, %s", example->name, example->left_out);
    return error_hint(err, "%s", example->remedy ?: "'seatrial check' shows the ports' states");
}

bool rails_choose_nics(const GPtrArray *nics, const GPtrArray *names, Error **err)
{
    if (!names) {
        leave_out_bridges(nics);
        leave_out_management(nics);
    }
    return ((!names || !nics->len || keep_only(nics, names, err)) && none_is_busy(nics, err) &&
            any_is_left(nics, err)) ||
           error_cause(err, CAUSE_SETUP);
}

static Rail *rail_new(const Nic *first, const Nic *second, Pool *pool)
{
    Rail *rail = pool_alloc(pool, sizeof *rail);
    *rail = (Rail){ text_is(first->name, second->name)
                        ? first->name
                        : pool_printf(pool, "%s and %s", first->name, second->name),
                    { first, second },
                    MIN(first->link, second->link) };
    return rail;
}

GPtrArray *rails_in_loopback(const GPtrArray *nics, Pool *pool)
{
    GPtrArray *rails = pool_array(pool);
    EACH(const Nic, nic, nics)
        if (!nic->left_out)
            g_ptr_array_add(rails, rail_new(nic, nic, pool));
    return rails;
}

/* What shows that two ports are on one rail, from the surest sign to the weakest. The slot comes before the
 * name, because names shift when a card is missing. */
typedef enum { BY_SUBNET, BY_SLOT, BY_NAME, BY_ORDER, SIGN_COUNT } Sign;

static bool could_join(const Nic *one, const Nic *other)
{
    /* RoCE may be routed between subnets, and InfiniBand is not. */
    bool apart = text_is(one->layer, LAYER_INFINIBAND) && one->subnet && other->subnet &&
                 !text_is(one->subnet, other->subnet);
    return text_is(one->layer, other->layer) && !apart;
}

static bool shows_rail(Sign sign, const Nic *one, const Nic *other)
{
    if (!could_join(one, other))
        return false;
    if (sign == BY_SUBNET)
        return one->subnet && text_is(one->subnet, other->subnet) && one->secondary == other->secondary;
    if (sign == BY_SLOT)
        return one->address && text_is(one->address, other->address) && one->port == other->port &&
               (one->secondary == other->secondary || text_is(one->model, other->model));
    return one->secondary == other->secondary && (sign == BY_ORDER || text_is(one->name, other->name));
}

/* How many of NICS are on a rail with NIC, by SIGN. FIRST becomes the first of them. */
static int find_partners(Sign sign, const Nic *nic, const GPtrArray *nics, const Nic **first)
{
    int count = 0;
    EACH(const Nic, other, nics)
        if (shows_rail(sign, nic, other) && count++ == 0)
            *first = other;
    return count;
}

static GPtrArray *tested_of(const GPtrArray *nics, Pool *pool)
{
    GPtrArray *tested = pool_array(pool);
    EACH(Nic, nic, nics)
        if (!nic->left_out)
            g_ptr_array_add(tested, nic);
    return tested;
}

/* Without an address at either end, nobody has set the rail up for RoCE. */
static void leave_out_unaddressed(GPtrArray *rails)
{
    bool any_addressed = false;
    EACH(const Rail, rail, rails)
        any_addressed |= !rail->ends[0]->unaddressed || !rail->ends[1]->unaddressed;
    for (guint i = rails->len; any_addressed && i-- > 0;) {
        const Rail *rail = rails->pdata[i];
        if (!rail->ends[0]->unaddressed || !rail->ends[1]->unaddressed)
            continue;
        for (int end = 0; end < 2; end++)
            ((Nic *)rail->ends[end])->left_out = "it has no IP address on either node";
        g_ptr_array_remove_index(rails, i);
    }
}

GPtrArray *rails_match(const GPtrArray *first, const GPtrArray *second, Pool *pool)
{
    GPtrArray *free[2] = { tested_of(first, pool), tested_of(second, pool) }, *rails = pool_array(pool);
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        EACH(const Nic, nic, tested_of(free[0], pool)) {
            const Nic *partner = NULL, *unused;
            int theirs = find_partners(sign, nic, free[1], &partner),
                ours = partner ? find_partners(sign, partner, free[0], &unused) : 0;
            if (!partner || ours != theirs || (sign != BY_ORDER && ours > 1))
                continue;
            g_ptr_array_add(rails, rail_new(nic, partner, pool));
            g_ptr_array_remove(free[0], (void *)nic);
            g_ptr_array_remove(free[1], (void *)partner);
        }
    for (int end = 0; end < 2; end++)
        EACH(Nic, nic, free[end])
            nic->left_out = "the two nodes' rails differ, and the other has no active port to match it";
    leave_out_unaddressed(rails);
    return rails;
}

bool rails_are_apart(const Rail *one, const Rail *other)
{
    for (int end = 0; end < 2; end++) {
        const Nic *a = one->ends[end], *b = other->ends[end];
        if (a->numa_node < 0 || b->numa_node < 0 || a->numa_node == b->numa_node || text_is(a->card, b->card))
            return false;
    }
    return true;
}
