#include "engine/slurm/node.h"

#include "base/text.h"

#include <math.h>

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static const GpuVendor *vendor_named_by(const char *text)
{
    EACH_GPU_VENDOR(vendor)
        if (matches(vendor->slurm_names, text))
            return vendor;
    return NULL;
}

/* A GRES type that starts with a vendor's name is that vendor's GPU. The same does not hold for a feature,
 * which may describe the CPU. */
static const GpuVendor *vendor_of_type(const char *type)
{
    EACH_GPU_VENDOR(vendor)
        if (g_ascii_strncasecmp(type, vendor->name, strlen(vendor->name)) == 0)
            return vendor;
    return vendor_named_by(type);
}

/* Whether a feature, as NAME or NAME=VALUE, speaks of a GPU. VENDOR gets its maker, if it says. */
static bool feature_shows_gpu(const char *name, const char *value, const GpuVendor **vendor)
{
    if (matches("^(no|non|not|without)[_-]?(gpu|cuda|nvidia)", name) || matches("^(no|none|false|0)$", value))
        return false;
    *vendor = vendor_named_by(name) ?: vendor_named_by(value);
    return *vendor || matches("gpu", name);
}

/* A feature is a label with no value, unless it is written NAME=VALUE. Returns the first that shows a GPU. */
static const char *read_features(Node *node, const SinfoRow *row, Pool *pool)
{
    const char *shown = NULL;
    char **features = pool_keep(pool, g_strsplit(row->features, ",", -1), (GDestroyNotify)g_strfreev);
    for (char **feature = features; *feature; feature++) {
        char *value = *feature;
        strsep(&value, "=");
        node_add_label(node, pool, *feature, value ?: "");
        const GpuVendor *vendor = NULL;
        if (feature_shows_gpu(*feature, value ?: "", &vendor))
            shown = shown ?: *feature;
        node->gpus.vendor = node->gpus.vendor ?: vendor;
    }
    return shown;
}

static void read_gpus(Node *node, const SinfoRow *row, const char *sign, const char *type, Pool *pool)
{
    NodeGpus *gpus = &node->gpus;
    const char *types;
    int all = listing_gpus(row, NULL, &types, pool), wanted = listing_gpus(row, type, &gpus->model, pool);
    if (all > 0)
        node_add_label(node, pool, "gpu", types ?: "");
    gpus->present = all ?: sign != NULL;
    gpus->usable = all;
    gpus->granted = wanted;
    gpus->offers = pool_array(pool);
    if (gpus->present > 0)
        gpus->vendor = gpu_vendor_or_usual(vendor_of_type(gpus->model ?: "") ?: gpus->vendor);
    if (wanted > 0)
        node_add_offer(node, pool,
                       (GpuOffer){ gpus->vendor, wanted, matches("[0-9]g\\.[0-9]+gb", gpus->model ?: "") });
    gpus->hint = "check engine.partition, engine.gpu_type and 'nodes': sinfo -N -o '%N %P %G'";
    if (wanted < all) {
        gpus->why_fewer = pool_printf(pool, "only %d of its %d are of the type %s", wanted, all, type);
    } else if (all == 0 && sign) {
        gpus->why_fewer = pool_printf(pool, "it has %s, but Slurm has no GRES gpu there to give", sign);
        gpus->hint = "have its GPUs added to gres.conf and slurm.conf; to test the CPUs, use `seatrial run "
                     "--sweep device=cpu`";
    }
}

/* A state is a word, and then perhaps a mark: '*' for a node that does not answer. */
static void read_state(Node *node, const SinfoRow *row, bool retested, Pool *pool)
{
    node->findings = pool_array(pool);
    /* A suspect was drained on the report's advice, so that is no new evidence against it. */
    node->cordoned = retested && matches("^drain[^*]*$", row->state);
    /* A suspect that has just been resumed does not respond until its slurmd registers again. Its jobs wait
     * for that. */
    bool returning = retested && matches("^(idle|maint|reserved).*\\*$", row->state);
    node->down = !node->cordoned && !returning &&
                 matches("^(down|drain|fail|future|inval|unknown|error)|\\*$", row->state);
    if (node->down || node->cordoned || returning ||
        matches("^(alloc|mixed|maint|reserved|reboot)", row->state)) {
        Finding *finding = findings_add(node->findings, pool, node->down ? LAYER_NODE : LAYER_SCHEDULING,
                                        node->down ? HEALTH_FAIL : HEALTH_WARN, "Slurm has it as %.*s%s%s%s",
                                        (int)strspn(row->state, G_CSET_a_2_z "_+"), row->state,
                                        strchr(row->state, '*') ? " and not responding" : "",
                                        *row->reason ? ": " : "", row->reason);
        finding->hint = node->down       ? "mend it, and then: scontrol update nodename=NODE state=resume"
                        : node->cordoned ? "it takes no job until it is resumed"
                                         : "jobs for it may have to wait, for up to engine.queue_timeout";
    } else {
        findings_add(node->findings, pool, LAYER_NODE, HEALTH_PASS, "Slurm has it in service");
    }
    if (!text_is(row->partition_state, "up"))
        findings_add(node->findings, pool, LAYER_SCHEDULING, HEALTH_FAIL, "the partition %s is %s",
                     row->partition, row->partition_state)
            ->hint = "choose another with engine.partition or `seatrial run --partition`";
}

Node *slurm_node(const SinfoRow *row, const char *leaf, const Overhead *overhead, const Suite *suite,
                 Pool *pool)
{
    const SlurmSettings *settings = &suite->engine.slurm;
    Node *node = node_new(pool, row->name);
    node->cpus = row->cpus;
    node->memory = row->memory;
    node->exclusive = !settings->shared;
    if (node->exclusive) {
        node->usable_cpus = row->cpus - (overhead ? overhead->cpus : 0);
        node->usable_memory = row->memory - (overhead ? overhead->memory : 0);
    }
    node_add_label(node, pool, "partition", row->partition);
    const char *feature = read_features(node, row, pool);
    /* A GRES that cannot be counted as whole GPUs still shows that there are some. */
    const char *sign = feature ? pool_printf(pool, "the feature %s", feature)
                       : matches("(^|,)(gpu|shard|mps)($|[:,(])", row->gres)
                           ? pool_printf(pool, "the GRES %s", row->gres)
                           : NULL;
    read_gpus(node, row, sign, settings->gpu_type, pool);
    if (leaf)
        node_add_label(node, pool, "switch", leaf);
    /* Features are left out of the hardware's name, since sites also use them for a node's location. */
    node->hardware = node->gpus.model ? pool_printf(pool, "%s, %d CPUs", node->gpus.model, row->cpus)
                                      : pool_printf(pool, "%d CPUs", row->cpus);
    node->model = node->gpus.model;
    read_state(node, row, fleet_retests_node(&suite->fleet, row->name), pool);
    return node;
}
