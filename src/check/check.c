#include "check/check.h"

#include "check/rules/rules.h"
#include "check/saved/saved.h"
#include "gpu/api.h"
#include "kube/cluster/gpus.h"
#include "node/collect.h"

static bool says_anything(const Subject *subject)
{
    EACH(const Finding, finding, subject->findings)
        if (finding->health != HEALTH_UNKNOWN)
            return true;
    return false;
}

/* Adds to CHOSEN the saved machines that --nodes selects. If the files also have a cluster's objects, --nodes
 * selects among that cluster's nodes, and a machine that is not one of them is always kept. A suite's own
 * `nodes:` does not apply to saved machines. */
static void choose_machines(Survey *chosen, const SuiteNeeds *needs, const SavedFacts *saved)
{
    const Placement *choice = needs->placements->pdata[0];
    const GPtrArray *names =
        needs->narrowed && !saved->cluster->objects ? choice->names ?: choice->words : NULL;
    GHashTable *wanted = pool_text_table(needs->pool);
    EACH(char, name, names)
        g_hash_table_add(wanted, name);
    EACH(Node, node, saved->machines) {
        const Node *twin = needs->narrowed ? survey_node(saved->cluster->survey, node->name) : NULL;
        if (names ? g_hash_table_contains(wanted, node->name) : !twin || placement_selects(choice, twin))
            survey_add(chosen, node);
    }
    EACH(const char, name, names)
        if (!g_hash_table_contains(chosen->by_name, name)) {
            subject_note(saved->whole, LAYER_NODE, HEALTH_UNVERIFIED,
                         "there is no node named %s in what was read", name);
            subject_hint(saved->whole,
                         "give --from that node's snapshot; without --nodes, the check lists what it has");
        }
}

void check_saved(Checkup *checkup, SuiteNeeds *needs, const SavedFacts *saved)
{
    Survey *reports = survey_new(needs->pool), *cluster = saved->cluster->survey;
    reports->local = true;
    reports->listed = !saved->cluster->objects;
    health_compare(saved->machines, needs->pool);
    cluster_count_gpus(saved->cluster);
    suite_needs_prefer_names(needs, cluster->by_name);
    choose_machines(reports, needs, saved);
    suite_needs_settle(needs, reports->nodes->len ? reports : cluster);
    rules_judge(checkup, reports, needs, false);
    if (saved->cluster->objects > 0)
        rules_judge(checkup, cluster, needs, false);
    bool judged = says_anything(checkup->whole);
    EACH(const Subject, node, checkup->nodes)
        judged |= says_anything(node);
    if (!judged && reports->nodes->len) {
        subject_note(checkup->whole, LAYER_NODE, HEALTH_UNVERIFIED,
                     "the files show no fault, but too little to say that a node works");
        subject_hint(checkup->whole, "add the output of 'nvidia-smi -q', 'sudo lspci -vv' or 'dmesg'");
    } else if (!judged) {
        subject_note(checkup->whole, LAYER_NODE, HEALTH_UNVERIFIED,
                     "the files show no node, and no GPU stack");
        subject_hint(checkup->whole, "add the output of 'kubectl get nodes -o json'");
    }
}

HealthOptions check_health_options(const SuiteNeeds *needs, Since since)
{
    return (HealthOptions){ since, needs->vendor, !needs->suite || suite_needs_gpus(needs) };
}

bool check_files(Checkup *checkup, SuiteNeeds *needs, const GPtrArray *paths, Since since, Error **err)
{
    SavedFacts saved = { cluster_new(needs), pool_array(needs->pool), checkup->whole,
                         check_health_options(needs, since) };
    if (!suite_needs_parse(needs, err))
        return false;
    EACH(const char, path, paths)
        if (!saved_read(&saved, path, err))
            return false;
    saved_finish(&saved);
    const Placement *choice = needs->placements->pdata[0];
    if (needs->narrowed && saved.machines->len && !saved.cluster->objects && !choice->names &&
        !choice->words) {
        error_set(err, "--nodes is a label selector, and the machines in these files have no labels");
        return error_hint(err, "give their names, or add the output of 'kubectl get nodes -o json'");
    }
    check_saved(checkup, needs, &saved);
    return true;
}

void check_own_snapshot(Node *machine, const SurveyRequest *request, Since since, bool deep)
{
    Pool *pool = request->needs->pool;
    g_autoptr(Error) err = NULL;
    char *text = collect_snapshot(&(CollectRequest){ request->root, request->seconds, !deep, true }, &err);
    g_autoptr(Snapshot) snapshot = text ? snapshot_parse(text, &err) : NULL;
    if (snapshot && !snapshot->whole)
        error_set(&err, "the snapshot of this machine is cut short");
    machine->findings = machine->findings ?: pool_array(pool);
    if (err)
        findings_add_error(machine->findings, pool, LAYER_ACCESS, HEALTH_UNVERIFIED, err);
    if (!snapshot)
        return;
    HealthOptions options = check_health_options(request->needs, since);
    health_inspect(machine, pool, snapshot, NULL, &options);
    GPtrArray *alone = pool_array(pool);
    g_ptr_array_add(alone, machine);
    health_compare(alone, pool);
}

GPtrArray *check_select(const Survey *survey, const SuiteNeeds *needs)
{
    GPtrArray *chosen = pool_array(needs->pool);
    EACH(Node, node, survey->nodes)
        if (rules_are_about(survey, needs, node))
            g_ptr_array_add(chosen, node);
    return chosen;
}

/* Whether the node's own findings already say why it gave no snapshot, and keep it from passing. */
static bool is_out_of_reach(const Node *node)
{
    EACH(const Finding, finding, node->findings)
        if (finding->layer <= LAYER_NODE && finding->health >= HEALTH_UNVERIFIED)
            return true;
    return node->down;
}

void check_merge_snapshots(const Survey *survey, const SuiteNeeds *needs, const GPtrArray *seen)
{
    Pool *pool = needs->pool;
    GHashTable *by_name = pool_text_table(pool);
    health_compare(seen, pool);
    EACH(Node, node, seen)
        g_hash_table_insert(by_name, (void *)node->name, node);
    EACH(Node, node, check_select(survey, needs)) {
        const Node *inside = g_hash_table_lookup(by_name, node->name);
        node->findings = node->findings ?: pool_array(pool);
        if (inside && (inside->machine || !is_out_of_reach(node)))
            health_merge(node, inside, pool);
        else if (!is_out_of_reach(node))
            findings_add(node->findings, pool, LAYER_ACCESS, HEALTH_UNVERIFIED, "it gave no snapshot");
    }
}

void check_survey(Checkup *checkup, const Survey *survey, const SurveyRequest *request)
{
    SuiteNeeds *needs = request->needs;
    suite_needs_settle(needs, survey);
    rules_judge(checkup, survey, needs, false);
    subject_note(survey->local ? checkup->nodes->pdata[0] : checkup->whole, LAYER_RUNTIME, HEALTH_PASS,
                 "this build of seatrial drives GPUs through %s", gpu_apis_of_build());
}

/* Merges identical findings, and lists the nodes that have each. */
typedef struct {
    const SuiteNeeds *needs;
    bool local;
    GPtrArray *findings; /* of RunFinding */
    GHashTable *by_text;
} MergedFindings;

static RunFinding *entry_for(MergedFindings *merged, const char *key, const Finding *finding)
{
    Pool *pool = merged->needs->pool;
    RunFinding *entry = g_hash_table_lookup(merged->by_text, key);
    if (entry)
        return entry;
    entry = pool_alloc(pool, sizeof *entry);
    *entry = (RunFinding){ { finding->layer, finding->health, pool_text(pool, finding->message),
                             pool_text(pool, finding->hint) },
                           pool_array(pool) };
    g_hash_table_insert(merged->by_text, pool_text(pool, key), entry);
    g_ptr_array_add(merged->findings, entry);
    return entry;
}

static void collect(MergedFindings *merged, const Subject *subject)
{
    EACH(const Finding, found, subject->findings) {
        Finding finding = *found;
        if (finding.health == HEALTH_PASS)
            continue;
        /* Nothing would keep the scheduler from choosing it, so no case can run. */
        if (found->layer == LAYER_REQUIRE && found->health == HEALTH_FAIL && subject->open) {
            g_autofree char *message =
                g_strdup_printf("the scheduler may choose %s: %s", subject->name, found->message);
            entry_for(merged, "",
                      &(Finding){ LAYER_REQUIRE, HEALTH_FAIL, message,
                                  "keep to the nodes that qualify, with nodes: or pod.node_selector" });
        }
        /* On a cluster, a node's failure stops cases only if one of them names that node. Otherwise it is a
         * warning. */
        bool of_selection = !merged->local && !subject->name && found->layer == LAYER_REQUIRE;
        if (!merged->local && finding.health == HEALTH_FAIL && !of_selection &&
            !suite_needs_node(merged->needs, subject->name))
            finding.health = HEALTH_WARN;
        g_autofree char *key = g_strdup_printf("%d %s", finding.health, finding.message);
        RunFinding *entry = entry_for(merged, key, &finding);
        entry->of_selection = of_selection;
        if (!merged->local && subject->name)
            g_ptr_array_add(entry->nodes, pool_text(merged->needs->pool, subject->name));
    }
}

/* Puts the layer and the nodes into the message, because a run's report shows only the message. */
static void spell_out(RunFinding *entry, Pool *pool)
{
    GString *text = g_string_new(layer_name(entry->finding.layer));
    if (entry->nodes->len > 0)
        g_string_append_printf(text, " on %s", (const char *)entry->nodes->pdata[0]);
    if (entry->nodes->len > 1)
        g_string_append_printf(text, " and %u more", entry->nodes->len - 1);
    g_string_append_printf(text, ": %s", entry->finding.message);
    entry->finding.message = pool_keep(pool, g_string_free(text, FALSE), g_free);
}

GPtrArray *check_before_run(const Survey *survey, const SuiteNeeds *needs)
{
    g_autoptr(Checkup) checkup = checkup_new();
    rules_judge(checkup, survey, needs, true);
    checkup_finish(checkup);
    MergedFindings merged = { needs, survey->local, pool_array(needs->pool), pool_text_table(needs->pool) };
    collect(&merged, checkup->whole);
    EACH(const Subject, node, checkup->nodes)
        collect(&merged, node);
    EACH(RunFinding, entry, merged.findings)
        spell_out(entry, needs->pool);
    return merged.findings;
}

GPtrArray *check_node_itself(const Survey *survey, SuiteNeeds *needs, bool before_run)
{
    Checkup *checkup = pool_keep(needs->pool, checkup_new(), (GDestroyNotify)checkup_free);
    suite_needs_settle(needs, survey);
    rules_judge(checkup, survey, needs, before_run);
    GPtrArray *findings = pool_array(needs->pool);
    EACH(Finding, finding, ((Subject *)checkup->nodes->pdata[0])->findings)
        if (finding->layer != LAYER_REQUIRE &&
            (finding->layer != LAYER_CAPACITY || finding->health != HEALTH_FAIL))
            g_ptr_array_add(findings, finding);
    return findings;
}
