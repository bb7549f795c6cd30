#include "engine/kubernetes/nodes.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "kube/cluster/live.h"

enum { PLUGIN_S = 30 };

static bool uses_threads(const Suite *suite, const Workload *workload)
{
    g_autofree char *text =
        json_format(json_object_get(json_at(suite->resolved, "workloads"), workload->name), STYLE_COMPACT);
    return g_regex_match_simple("{{ *threads *}}", text, 0, 0);
}

const Placement *nodes_needed_by(const SuiteNeeds *needs)
{
    EACH(const Placement, placement, needs->placements) {
        const Needs *one = &placement->needs;
        if (!placement_is_free(placement) || one->each_gpu || one->resources.gpus < 0 ||
            (one->workload && !one->resources.cpus && uses_threads(needs->suite, one->workload)))
            return placement;
    }
    return NULL;
}

static bool gpus_are_awaited(const SuiteNeeds *needs, const Survey *survey)
{
    EACH(const Placement, placement, needs->placements) {
        const GPtrArray *nodes = survey_choose(survey, placement, NULL);
        Needs one = placement->needs;
        needs_settle(&one, nodes);
        if (needs_gpu(&one) && one.pod->claims->len == 0)
            EACH(const Node, node, nodes)
                if (!needs_offer(&one, node))
                    return true;
    }
    return false;
}

static void mention_control_plane(const Session *session, const SuiteNeeds *needs, const Survey *survey)
{
    EACH(const Placement, placement, needs->placements) {
        int spared = 0;
        EACH(const Node, node, survey->nodes)
            spared += placement_spares(placement, node);
        if (spared && placement->needs.workload)
            session_say(session,
                        "%s: leaving out %d of the control plane's nodes, whose taint it does not tolerate",
                        placement->needs.workload->name, spared);
    }
}

Survey *nodes_survey_cluster(const Session *session, Kube *kube, const SurveyRequest *request,
                             bool await_gpus)
{
    const SuiteNeeds *needs = request->needs;
    for (double deadline = clock_now() + PLUGIN_S;; g_usleep(G_USEC_PER_SEC)) {
        g_autoptr(Error) err = NULL;
        Cluster *cluster = cluster_new(needs);
        bool listed = live_read_nodes(cluster, kube, &err);
        suite_needs_prefer_names(needs, cluster->survey->by_name);
        if (listed && await_gpus && clock_now() < deadline && !interrupt_signal() &&
            gpus_are_awaited(needs, cluster->survey))
            continue;
        const Placement *stranded = err ? nodes_needed_by(needs) : NULL;
        if (stranded) {
            error_prefix(&err, "cannot choose nodes");
            if (stranded->needs.workload)
                error_prefix(&err, "%s", stranded->needs.workload->name);
            survey_fail(cluster->survey, err);
        }
        if (request->purpose != SURVEY_DRY_RUN)
            live_read_stack(cluster, kube);
        mention_control_plane(session, needs, cluster->survey);
        return cluster->survey;
    }
}
