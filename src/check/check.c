#include "check/check.h"

#include "base/text.h"
#include "check/live.h"
#include "check/rules/rules.h"
#include "check/saved/saved.h"
#include "node/host.h"

enum { DRIVER_SECONDS = 60 }; /* eight GPUs without persistence mode take a while to wake */

static bool says_anything(const Subject *subject)
{
    EACH(const Finding, finding, subject->findings)
        if (finding->health != HEALTH_UNKNOWN)
            return true;
    return false;
}

bool check_files(Checkup *checkup, const Needs *needs, const GPtrArray *paths, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    SavedFacts saved = { cluster_new(pool, needs), pool_array(pool), checkup->whole };
    EACH(const char, path, paths)
        if (!saved_read(&saved, path, err))
            return false;
    EACH(const Machine, machine, saved.machines)
        rules_judge_machine(checkup, machine, needs);
    if (saved.cluster->objects > 0)
        rules_judge_cluster(checkup, saved.cluster);
    bool judged = says_anything(checkup->whole);
    EACH(const Subject, node, checkup->nodes)
        judged |= says_anything(node);
    if (!judged) {
        subject_note(checkup->whole, LAYER_NODE, HEALTH_UNVERIFIED,
                     "the files show no node, and no GPU stack");
        subject_hint(checkup->whole, "add the output of 'kubectl get nodes -o json'");
    }
    return true;
}

static void judge_host(Checkup *checkup, const Needs *needs, const HostOptions *options)
{
    g_autoptr(Pool) pool = pool_new();
    rules_judge_machine(checkup, host_gather(pool, options), needs);
}

void check_host(Checkup *checkup, const Needs *needs, const char *root, double seconds)
{
    g_autofree char *directory = g_get_current_dir();
    judge_host(checkup, needs, &(HostOptions){ root, directory, .gpus = true, .thorough = true, seconds });
}

void check_cluster(Checkup *checkup, const Needs *needs, struct Kube *kube, double seconds)
{
    g_autoptr(Pool) pool = pool_new();
    Cluster *cluster = cluster_new(pool, needs);
    live_gather(cluster, kube, checkup->whole);
    rules_judge_cluster(checkup, cluster);
    /* A run finds out from the nodes themselves, which have the routes and the secrets. */
    if (needs->suite && !needs->before_run)
        live_check_images(needs->suite, seconds, checkup->whole);
}

void check_surveyed(Checkup *checkup, const Needs *needs)
{
    EACH(Subject, node, checkup->nodes)
        rules_judge_require(node, &needs->require);
}

/* On a cluster, only a node that a case names is kept from running by its own failure. */
static Health before_run(const Finding *finding, const Subject *subject, const Needs *needs)
{
    bool named = needs_name(needs, subject->name);
    return finding->health == HEALTH_FAIL && !named ? HEALTH_WARN : finding->health;
}

/* Merges FINDING into the entry of FINDINGS, an object, that reads the same. */
static void merge(json_t *findings, Finding finding, const char *node)
{
    g_autofree char *key = g_strdup_printf("%d %s", finding.health, finding.message);
    if (!json_object_get(findings, key)) {
        g_autoptr(GPtrArray) none = g_ptr_array_new();
        json_object_set_new(findings, key, finding_to_json(&finding, none));
    }
    if (node)
        json_array_append_new(json_at(json_object_get(findings, key), "nodes"), json_text(node));
}

static void collect(json_t *findings, const Subject *subject, const Needs *needs, bool local)
{
    EACH(const Finding, found, subject->findings) {
        Finding finding = *found;
        if (finding.health == HEALTH_PASS)
            continue;
        /* Nothing would keep the scheduler from choosing it. */
        if (found->layer == LAYER_REQUIRE && found->health == HEALTH_FAIL && subject->open &&
            !json_object_get(findings, "")) {
            g_autofree char *message =
                g_strdup_printf("the scheduler may choose %s: %s", subject->name, found->message);
            g_autoptr(GPtrArray) everywhere = g_ptr_array_new();
            Finding barrier = { LAYER_REQUIRE, HEALTH_FAIL, message,
                                "keep to the nodes that qualify, with nodes: or pod.node_selector" };
            json_object_set_new(findings, "", finding_to_json(&barrier, everywhere));
        }
        finding.health = local ? found->health : before_run(found, subject, needs);
        merge(findings, finding, local ? NULL : subject->name);
    }
}

/* A run shows a message by itself, without its layer or its nodes. */
static json_t *spell_out(json_t *finding)
{
    const json_t *nodes = json_at(finding, "nodes");
    g_autoptr(GString) text = g_string_new(json_text_at(finding, "layer"));
    if (json_array_size(nodes) > 0)
        g_string_append_printf(text, " on %s", json_string_value(json_array_get(nodes, 0)));
    if (json_array_size(nodes) > 1)
        g_string_append_printf(text, " and %zu more", json_array_size(nodes) - 1);
    g_string_append_printf(text, ": %s", json_text_at(finding, "message"));
    json_object_set_new(finding, "message", json_text(text->str));
    return finding;
}

json_t *check_before_run(const Record *record, const char *dir, struct Kube *cluster, Checkup *checkup)
{
    g_autoptr(Pool) pool = pool_new();
    Needs *needs = needs_of_run(pool, record);
    bool local = !cluster && !checkup->nodes->len && !checkup->whole->findings->len;
    if (cluster)
        check_cluster(checkup, needs, cluster, 0);
    else if (local)
        judge_host(checkup, needs, &(HostOptions){ "", dir, needs->gpus, .seconds = DRIVER_SECONDS });
    else
        check_surveyed(checkup, needs);
    checkup_finish(checkup);

    json_auto_t *merged = json_object();
    collect(merged, checkup->whole, needs, local);
    EACH(const Subject, node, checkup->nodes)
        collect(merged, node, needs, local);
    json_t *findings = json_array(), *finding;
    const char *key;
    json_object_foreach(merged, key, finding)
        json_array_append(findings, spell_out(finding));
    return findings;
}
