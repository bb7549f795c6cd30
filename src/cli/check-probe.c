#include "cli/check-probe.h"

#include "base/text.h"
#include "cli/common/runs.h"
#include "gpu/api.h"
#include "model/builtins.h"
#include "suite/load.h"

#define PROBE_SUITE "gpu-smoke"

static bool can_be_probed(const Subject *node)
{
    EACH(const Finding, finding, node->findings)
        if (finding->health == HEALTH_FAIL)
            return false;
    return node->node.gpus.granted > 0;
}

/* Returns gpu-smoke with the whole of MODEL's `engine:`, because settings such as tolerations and runtime
 * classes are part of what the probe tests. */
static Suite *probe_suite(const Suite *model, json_t *nodes)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) builtin = suite_builtin_tree(PROBE_SUITE, problems);
    json_auto_t *tree = yaml_node_to_json(builtin);
    json_object_set_new(tree, "engine", json_copy(json_at(model->resolved, "engine")));
    if (model->engine.env) /* with the secrets that the resolved suite lacks */
        json_object_set(json_at(tree, "engine"), "env", model->engine.env);
    if (nodes)
        json_object_set_new(tree, "nodes", json_pack("{sO}", "names", nodes));
    g_autoptr(YamlNode) root = yaml_node_from_json(tree, PROBE_SUITE);
    return suite_from_node(root, model->dir, NULL, problems);
}

/* Whether the WORST of a node's CASES is the node's fault. A builtin that lacks a library says nothing about
 * the GPU, with one exception: most builtins need only the CUDA driver, so if none of them can start, the
 * node does not provide that driver to its workloads. */
static bool blames_node(const CaseResult *worst, const GPtrArray *cases)
{
    const Case *bench_case = worst->bench_case;
    if (worst->verdict == VERDICT_FAIL)
        return true;
    if (!worst->evidence || worst->evidence->exit_code != BUILTIN_EXIT_SETUP ||
        !text_is(needs_api(&bench_case->needs, bench_case->node.gpus.vendor), API_CUDA))
        return false;
    EACH(const CaseResult, each, cases)
        if (!each->evidence || each->evidence->exit_code != BUILTIN_EXIT_SETUP)
            return false;
    return true;
}

/* Adds one finding to NODE, taken from the worst of its CASES. */
static void note_node(Subject *node, const GPtrArray *cases, const char *dir)
{
    const CaseResult *worst = NULL;
    EACH(const CaseResult, each, cases)
        if (!worst || each->verdict > worst->verdict)
            worst = each;
    if (!worst)
        return;
    if (worst->verdict == VERDICT_PASS) {
        subject_note(node, LAYER_PROBE, HEALTH_PASS, "every GPU ran " PROBE_SUITE ", with the right answers");
        return;
    }
    const char *said = worst->evidence ? worst->evidence->tail : NULL;
    bool broken = blames_node(worst, cases);
    subject_note(node, LAYER_PROBE, broken ? HEALTH_FAIL : HEALTH_UNVERIFIED, "%s on GPU %d: %s%s%s",
                 worst->bench_case->workload->name, MAX(0, worst->bench_case->gpu), worst->reason,
                 said ? ": " : "", said ? said : "");
    subject_hint(node, "%s%s`seatrial report %s` has the output", worst->hint ? worst->hint : "",
                 worst->hint ? "; " : "", dir);
}

static void note_result(Checkup *checkup, const Result *result, bool cluster, const char *dir)
{
    g_autoptr(GHashTable) by_node =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    EACH(CaseResult, each, result->cases) {
        const char *name = cluster ? each->bench_case->node.name : "";
        if (!g_hash_table_contains(by_node, name))
            g_hash_table_insert(by_node, (void *)name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_node, name), each);
    }
    EACH(Subject, node, checkup->nodes)
        note_node(node, g_hash_table_lookup(by_node, cluster ? node->name : ""), dir);
}

void check_probe(Checkup *checkup, const Suite *model, bool cluster, const char *dir)
{
    json_auto_t *nodes = json_array();
    EACH(const Subject, node, checkup->nodes)
        if (can_be_probed(node))
            json_array_append_new(nodes, json_text(node->name));
    if (json_array_size(nodes) == 0) {
        subject_note(checkup->whole, LAYER_PROBE, HEALTH_UNVERIFIED,
                     "nothing was run, since no node has GPUs and is unbroken");
        subject_hint(checkup->whole, "mend the layers below first, or leave out --probe");
        return;
    }
    g_autoptr(Error) err = NULL;
    g_autoptr(Suite) suite = probe_suite(model, cluster ? nodes : NULL);
    g_autofree char *place = dir ? g_strdup(dir) : run_new_directory(suite);
    g_autoptr(Run) run = run_create(place, suite, NULL, &err);
    g_autoptr(Result) result = run ? command_execute_quietly(run, NULL, &err) : NULL;
    if (result)
        note_result(checkup, result, cluster, place);
    if (err)
        subject_note_error(checkup->whole, LAYER_PROBE, HEALTH_UNVERIFIED, err);
    else
        subject_note(checkup->whole, LAYER_PROBE, HEALTH_PASS, "the run is in %s", place);
}
