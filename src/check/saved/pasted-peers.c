#include "check/saved/pasted-peers.h"

#include "check/health/ports.h"
#include "node/machine.h"

#include <math.h>

enum { MOST_AMOUNTS = 64, LARGEST_AMOUNT = 1000000 }; /* MOST_AMOUNTS keeps the work linear */

/* One thing that is counted on each machine. */
typedef struct {
    const char *noun, *hint;
    /* Only machines of one kind are compared. Returns NULL if the machine's kind is unknown. */
    char *(*kind)(const PastedPeer *peer);
    double (*count)(const PastedPeer *peer);
    Health (*weigh)(const PastedPeer *peer, int own, int usual, bool outnumbered);
    enum { COUNT_OF_PARTS, COUNT_OF_UNITS, COUNT_IF_SHOWN } form;
} PeerCount;

static char *gpu_kind(const PastedPeer *peer)
{
    const GpuDriver *driver = peer->node->machine->driver;
    return driver && !driver->broken ? g_strdup(peer->node->gpus.model) : NULL;
}

static double gpu_count(const PastedPeer *peer)
{
    return peer->node->machine->driver->attached;
}

/* An even number of GPUs only warns, since the machine may have been built so. */
static Health weigh_gpus(G_GNUC_UNUSED const PastedPeer *peer, int own, G_GNUC_UNUSED int usual,
                         bool outnumbered)
{
    return !outnumbered ? HEALTH_PASS : own > 1 && own % 2 == 1 ? HEALTH_FAIL : HEALTH_WARN;
}

/* The links of a virtual machine depend on how much of a board it was given. */
static char *board_kind(const PastedPeer *peer)
{
    g_autofree char *model = gpu_kind(peer);
    return model ? g_strdup_printf("%.0f %s", gpu_count(peer), model) : NULL;
}

/* MIG switches the links off. The result is infinite if every GPU is in that mode, and NaN if none shows
 * VALUE. */
static double least_of_links(const PastedPeer *peer, GpuValue value)
{
    double least = NAN;
    bool any = false;
    EACH(const Gpu, gpu, peer->node->machine->driver->gpus)
        if (gpu->values[GPU_MIG] != 1) {
            least = fmin(least, gpu->values[value]);
            any = true;
        }
    return any ? least : INFINITY;
}

static double link_count(const PastedPeer *peer)
{
    return least_of_links(peer, GPU_NVLINKS_UP);
}

static double link_speed(const PastedPeer *peer)
{
    return least_of_links(peer, GPU_NVLINK_SPEED);
}

static double shows_links(const PastedPeer *peer)
{
    return isinf(link_count(peer)) ? NAN : isnan(link_count(peer)) ? 0.0 : 1.0;
}

/* A GPU module must have as many links as any other, but a PCIe card may simply have no NVLink bridge. */
static Health weigh_links(const PastedPeer *peer, G_GNUC_UNUSED int own, G_GNUC_UNUSED int usual,
                          bool outnumbered)
{
    return outnumbered || gpu_is_module(peer->node->machine->driver->gpus->pdata[0]) ? HEALTH_FAIL
                                                                                     : HEALTH_WARN;
}

static Health weigh_speed(G_GNUC_UNUSED const PastedPeer *peer, int own, int usual,
                          G_GNUC_UNUSED bool outnumbered)
{
    return own < (1 - NVLINK_SPEED_SLACK) * usual ? HEALTH_FAIL : HEALTH_PASS;
}

static char *card_kind(const PastedPeer *peer)
{
    const char *models = peer->paste->rdma_models;
    return models ? g_strconcat(models, peer->node->gpus.model, NULL) : NULL;
}

static double port_count(const PastedPeer *peer)
{
    return peer->node->rdma_ports;
}

/* It fails only if it has over half of the usual ports, since a machine of another build would differ by
 * more. Output of ibstatus only warns, because it does not name the cards. */
static Health weigh_ports(const PastedPeer *peer, int own, int usual, bool outnumbered)
{
    return !outnumbered                                   ? HEALTH_PASS
           : *peer->paste->rdma_models && 2 * own > usual ? HEALTH_FAIL
                                                          : HEALTH_WARN;
}

/* A port that is down must not be reported again as a lower rate. */
static char *ports_kind(const PastedPeer *peer)
{
    g_autofree char *cards = card_kind(peer);
    return cards && port_count(peer) > 0 ? g_strdup_printf("%.0f %s", port_count(peer), cards) : NULL;
}

static double port_rate(const PastedPeer *peer)
{
    return peer->paste->rdma_rate > 0 ? peer->paste->rdma_rate : NAN;
}

static Health weigh_rate(const PastedPeer *peer, G_GNUC_UNUSED int own, G_GNUC_UNUSED int usual,
                         bool outnumbered)
{
    return outnumbered && *peer->paste->rdma_models ? HEALTH_FAIL : HEALTH_WARN;
}

static char *any_kind(G_GNUC_UNUSED const PastedPeer *peer)
{
    return g_strdup("");
}

static double shows_gpus(const PastedPeer *peer)
{
    return peer->node->machine->driver != NULL;
}

static double shows_ports(const PastedPeer *peer)
{
    return peer->paste->rdma_models != NULL;
}

/* A tool that hangs, or whose errors were not kept, leaves nothing at all. */
static Health weigh_silence(G_GNUC_UNUSED const PastedPeer *peer, G_GNUC_UNUSED int own,
                            G_GNUC_UNUSED int usual, bool outnumbered)
{
    return outnumbered ? HEALTH_UNVERIFIED : HEALTH_WARN;
}

/* These tools rightly print nothing on a machine that has no such parts. */
static Health only_warn(G_GNUC_UNUSED const PastedPeer *peer, G_GNUC_UNUSED int own, G_GNUC_UNUSED int usual,
                        G_GNUC_UNUSED bool outnumbered)
{
    return HEALTH_WARN;
}

#define ASK_AGAIN "unless it has none, run the command there again, and keep its errors with 2>&1"

static const PeerCount counts[] = {
    { "GPU", "unless it was built so, compare 'lspci' with 'nvidia-smi -L' there, and reboot it", gpu_kind,
      gpu_count, weigh_gpus },
    { "active RDMA port", "unless it was built so, " CHECK_CABLE, card_kind, port_count, weigh_ports },
    { "Gb/s over all its RDMA ports", CHECK_CABLE, ports_kind, port_rate, weigh_rate, COUNT_OF_UNITS },
    { "NVLinks up on a GPU", SEE_LINKS, board_kind, link_count, weigh_links, COUNT_OF_UNITS },
    { "GB/s on an NVLink", SEE_LINKS, board_kind, link_speed, weigh_speed, COUNT_OF_UNITS },
    { "NVLinks", ASK_AGAIN, board_kind, shows_links, only_warn, COUNT_IF_SHOWN },
    { "RDMA ports", ASK_AGAIN, any_kind, shows_ports, only_warn, COUNT_IF_SHOWN },
    { "output of nvidia-smi", ASK_AGAIN, any_kind, shows_gpus, weigh_silence, COUNT_IF_SHOWN },
};

/* A machine whose output was cut short is not compared, since its parts may only seem to be missing. */
static bool is_incomplete(const Node *node)
{
    EACH(const Finding, finding, node->findings)
        if (finding->health == HEALTH_UNVERIFIED && finding->layer != LAYER_HARDWARE)
            return true;
    return false;
}

/* The number of machines of one kind that have the same amount. A list ends at the first tally with no
 * machines. */
typedef struct {
    int amount;
    guint machines;
} PeerTally;

/* The tallies of PEER's kind, or NULL if it has none. */
static PeerTally *tallies_of(GHashTable *by_kind, const PeerCount *what, const PastedPeer *peer)
{
    g_autofree char *kind = what->kind(peer);
    if (!kind || is_incomplete(peer->node) || !(what->count(peer) >= 0 && what->count(peer) < LARGEST_AMOUNT))
        return NULL;
    PeerTally *tallies = g_hash_table_lookup(by_kind, kind);
    if (!tallies)
        g_hash_table_insert(by_kind, g_steal_pointer(&kind), tallies = g_new0(PeerTally, MOST_AMOUNTS + 1));
    return tallies;
}

static PeerTally *find_tally(PeerTally *tallies, int amount)
{
    while (tallies->machines && tallies->amount != amount)
        tallies++;
    return tallies;
}

static void judge(const PastedPeer *peer, const PeerCount *what, PeerTally *tallies, Pool *pool)
{
    int own = (int)what->count(peer);
    PeerTally usual = { 0 };
    for (const PeerTally *other = tallies; other->machines; other++)
        if (other->amount > own && (other->machines > usual.machines ||
                                    (other->machines == usual.machines && other->amount > usual.amount)))
            usual = *other;
    Health health = usual.machines ? what->weigh(peer, own, usual.amount,
                                                 usual.machines >= find_tally(tallies, own)->machines)
                                   : HEALTH_PASS;
    if (health == HEALTH_PASS)
        return;
    g_autofree char *message =
        what->form == COUNT_IF_SHOWN
            ? g_strdup_printf("it shows no %s, where other nodes do", what->noun)
            : g_strdup_printf("it has %d %s%s, where nodes like it have %d", own, what->noun,
                              what->form == COUNT_OF_PARTS ? plural(own) : "", usual.amount);
    findings_add(peer->node->findings, pool, LAYER_PEERS, health, "%s", message)->hint = what->hint;
}

static void compare(const GArray *peers, const PeerCount *what, Pool *pool)
{
    g_autoptr(GHashTable) by_kind = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < peers->len; i++) {
        const PastedPeer *peer = &g_array_index(peers, PastedPeer, i);
        PeerTally *tallies = tallies_of(by_kind, what, peer),
                  *tally = tallies ? find_tally(tallies, (int)what->count(peer)) : NULL;
        if (tally && tally < tallies + MOST_AMOUNTS)
            *tally = (PeerTally){ (int)what->count(peer), tally->machines + 1 };
    }
    for (guint i = 0; i < peers->len; i++) {
        const PastedPeer *peer = &g_array_index(peers, PastedPeer, i);
        PeerTally *tallies = tallies_of(by_kind, what, peer);
        if (tallies)
            judge(peer, what, tallies, pool);
    }
}

void pasted_peers_compare(const GArray *peers, Pool *pool)
{
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        compare(peers, &counts[i], pool);
}
