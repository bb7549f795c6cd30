#include "check/saved/pasted-peers.h"

#include "check/health/ports.h"
#include "node/machine.h"

enum { MOST_COUNTED = 64 };

/* One thing that is counted on each machine. */
typedef struct {
    const char *noun, *hint;
    char *(*kind)(const PastedPeer *peer); /* only machines of one kind are compared. NULL if it shows none */
    double (*count)(const PastedPeer *peer);
    bool (*is_certain)(const PastedPeer *peer, int own, int usual);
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

/* As in a cluster, an even number may be how the machine was built. */
static bool is_odd(G_GNUC_UNUSED const PastedPeer *peer, int own, G_GNUC_UNUSED int usual)
{
    return own > 1 && own % 2 == 1;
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

/* A machine of another build would differ by more. ibstatus does not say which cards a machine has. */
static bool is_nearly_all(const PastedPeer *peer, int own, int usual)
{
    return *peer->paste->rdma_models && 2 * own > usual;
}

static const PeerCount counts[] = {
    { "GPU", "unless it was built so, compare 'lspci' with 'nvidia-smi -L' there, and reboot it", gpu_kind,
      gpu_count, is_odd },
    { "active RDMA port", "unless it was built so, " CHECK_CABLE, card_kind, port_count, is_nearly_all },
};

/* What was cut off is not known to be missing. */
static bool is_incomplete(const Node *node)
{
    EACH(const Finding, finding, node->findings)
        if (finding->health == HEALTH_UNVERIFIED && finding->layer != LAYER_HARDWARE)
            return true;
    return false;
}

/* How many machines of PEER's kind have each count, or NULL if it has none. */
static guint *tally_of(GHashTable *tallies, const PeerCount *what, const PastedPeer *peer)
{
    g_autofree char *kind = what->kind(peer);
    if (!kind || is_incomplete(peer->node) || !(what->count(peer) >= 0 && what->count(peer) < MOST_COUNTED))
        return NULL;
    guint *tally = g_hash_table_lookup(tallies, kind);
    if (!tally)
        g_hash_table_insert(tallies, g_steal_pointer(&kind), tally = g_new0(guint, MOST_COUNTED));
    return tally;
}

static void compare(const GArray *peers, const PeerCount *what, Pool *pool)
{
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < peers->len; i++) {
        const PastedPeer *peer = &g_array_index(peers, PastedPeer, i);
        guint *tally = tally_of(tallies, what, peer);
        if (tally)
            tally[(int)what->count(peer)]++;
    }
    for (guint i = 0; i < peers->len; i++) {
        const PastedPeer *peer = &g_array_index(peers, PastedPeer, i);
        const guint *tally = tally_of(tallies, what, peer);
        int own = tally ? (int)what->count(peer) : MOST_COUNTED, usual = own;
        for (int count = own + 1; count < MOST_COUNTED; count++)
            usual = tally[count] >= tally[usual] ? count : usual;
        if (usual > own)
            findings_add(peer->node->findings, pool, LAYER_PEERS,
                         what->is_certain(peer, own, usual) ? HEALTH_FAIL : HEALTH_WARN,
                         "it has %d %s%s, where nodes like it have %d", own, what->noun, plural(own), usual)
                ->hint = what->hint;
    }
}

void pasted_peers_compare(const GArray *peers, Pool *pool)
{
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        compare(peers, &counts[i], pool);
}
