#include "check/fleet.h"

#include "base/text.h"
#include "check/health/health.h"
#include "check/heat.h"
#include "check/refusals.h"
#include "check/rules/rules.h"

#include <math.h>

struct FleetCheck {
    const SuiteNeeds *needs;
    GPtrArray *nodes;
    GPtrArray *earlier;   /* for each node, its state before the load, or NULL */
    GPtrArray *excusable; /* Of Finding: the missing snapshots of nodes whose GPUs need no check. */
    bool any_taken;
};

FleetCheck *fleet_check_new(const SuiteNeeds *needs)
{
    Pool *pool = needs->pool;
    FleetCheck *check = pool_alloc(pool, sizeof *check);
    *check = (FleetCheck){ needs, pool_array(pool), pool_array(pool), pool_array(pool) };
    return check;
}

static bool is_taken(const Snapshot *snapshot)
{
    return snapshot && snapshot_item(snapshot, KEY_NO_SNAPSHOT).state == ITEM_ABSENT;
}

void fleet_check_add(FleetCheck *check, const Node *planned, bool gpus, const Snapshot *before,
                     const Snapshot *after)
{
    Pool *pool = check->needs->pool;
    /* Switching telemetry off is how a suite accepts GPUs that cannot be read. */
    HealthOptions options = { .vendor = check->needs->vendor,
                              .gpus_matter = gpus && check->needs->suite->telemetry.enabled };
    const Snapshot *latest = is_taken(after) || !is_taken(before) ? after ?: before : before;
    bool both = is_taken(before) && is_taken(after);
    Node *node = health_examine(pool, latest, both ? before : NULL, &options);
    if (after && latest != after)
        health_merge(node, health_examine(pool, after, NULL, &options), pool);
    else if (is_taken(after) && !both)
        findings_add(node->findings, pool, LAYER_ACCESS, HEALTH_UNKNOWN,
                     "how its counters rose under the load, since it gave no snapshot before that");
    if (!options.gpus_matter && snapshot_item(latest, KEY_NO_SNAPSHOT).state == ITEM_FAILED)
        g_ptr_array_add(check->excusable, node->findings->pdata[0]);
    if (options.gpus_matter && node->machine && node->gpus.present == 0)
        findings_add(node->findings, pool, LAYER_HARDWARE, HEALTH_UNVERIFIED,
                     "its snapshot shows no GPU, so their health could not be read")
            ->hint =
            "make nvidia-smi work in a job on that node; to accept the GPUs unseen, set 'telemetry: false'";
    check->any_taken |= node->machine != NULL;
    node->serials = planned->serials;
    g_ptr_array_add(check->nodes, node);
    g_ptr_array_add(check->earlier, both ? health_examine(pool, before, NULL, &options) : NULL);
}

/* A fault that the load made go away, such as a port that came back up, is still a fault. */
static void keep_earlier_faults(Subject *subject, const Subject *earlier)
{
    bool known[LAYER_COUNT];
    for (Layer layer = 0; layer < LAYER_COUNT; layer++)
        known[layer] = subject_has(subject, layer, HEALTH_FAIL);
    EACH(const Finding, finding, earlier->findings) {
        if (finding->health != HEALTH_FAIL || known[finding->layer])
            continue;
        subject_note(subject, finding->layer, HEALTH_FAIL, "before the load: %s", finding->message);
        if (finding->hint)
            subject_hint(subject, "%s", finding->hint);
    }
}

Checkup *fleet_check_finish(FleetCheck *check, const Record *record)
{
    Pool *pool = check->needs->pool;
    /* If no node at all gave a snapshot, the site does not allow them, so it is no single node's fault. */
    if (!check->any_taken)
        EACH(Finding, finding, check->excusable)
            finding->health = HEALTH_UNKNOWN;
    GPtrArray *earlier = pool_array(pool);
    EACH(Node, node, check->earlier)
        if (node)
            g_ptr_array_add(earlier, node);
    health_compare(check->nodes, pool);
    health_compare(earlier, pool);
    Checkup *checkup = checkup_new();
    g_autoptr(Checkup) before = checkup_new();
    EACH(const Node, node, check->nodes) {
        rules_judge_inside(checkup, node, check->needs);
        rules_judge_inside(before, check->earlier->pdata[node_index] ?: node, check->needs);
    }
    refusals_apply(checkup);
    refusals_apply(before);
    EACH(Subject, subject, checkup->nodes)
        if (check->earlier->pdata[subject_index])
            keep_earlier_faults(subject, before->nodes->pdata[subject_index]);
    heat_compare(checkup, record);
    checkup_finish(checkup);
    return checkup;
}
