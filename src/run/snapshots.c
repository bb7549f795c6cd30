#include "run/snapshots.h"

#include "check/check.h"
#include "run/node-history.h"

/* A node that failed a check gets a snapshot only if the engine reaches it directly, since a scheduler may
 * start nothing there. That snapshot has the kernel log and the serial numbers that the vendor will ask
 * for. */
static bool needs_snapshot(const NodeHistory *history, Moment moment, const Engine *engine)
{
    const Case *taken = history->taken[moment];
    if (moment == MOMENT_BEFORE)
        return (!history->barred || engine->reaches) && history->last_step < 0 && !(taken && taken->runs);
    return history->last_step >= 0 &&
           !(taken && taken->runs && case_last_step(taken)->id > history->last_step);
}

static json_t *entry(const Workload *model, json_t *node, bool gpus)
{
    return json_pack("{ss so sb}", "like", model->name, "target", node, "gpus", gpus);
}

static bool log_round(Run *run, const Session *session, Moment moment, json_t *nodes, Error **err)
{
    bool elevated =
        session->engine->can & CAN_ELEVATE && !session->suite->engine.kubernetes.unprivileged_snapshots;
    return json_array_size(nodes) == 0 ||
           run_log(run,
                   json_pack("{ss ss sb sO}", "event", "snapshots", "when", moment_names[moment], "elevated",
                             elevated, "nodes", nodes),
                   false, err);
}

bool snapshots_plan_fleet(Run *run, const Session *session, Moment moment, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    json_auto_t *nodes = json_array();
    EACH(const NodeHistory, history, node_histories(run->record, pool)) {
        /* On this machine the snapshot sees every GPU without being given any. */
        bool gpus = history->gpus && !history->barred && engine_is_cluster(session->engine) &&
                    node_gpu_count(history->node) > 0;
        if (history->model && needs_snapshot(history, moment, session->engine))
            json_array_append_new(
                nodes, entry(history->model, node_to_json(history->node, node_offer(history->node)), gpus));
    }
    return log_round(run, session, moment, nodes, err);
}

bool snapshots_plan_nodes(Run *run, const Session *session, const SuiteNeeds *needs, Error **err)
{
    const Workload *model = NULL;
    EACH(const Workload, workload, session->suite->workloads)
        model = model ?: workload->support ? NULL : workload;
    json_auto_t *nodes = json_array();
    EACH(const Node, node, check_select(session->survey, needs)) {
        const GpuOffer *offer = NULL;
        EACH(const GpuOffer, each, node->gpus.offers)
            offer = offer ?: each->count > 0 && !each->for_own_claims ? each : NULL;
        if (node->name && model)
            json_array_append_new(nodes, entry(model, node_to_json(node, offer), offer));
    }
    return log_round(run, session, MOMENT_BEFORE, nodes, err);
}
