#include "model/snapshots.h"

#include "shim/protocol.h"

const char *const moment_names[] = { "before", "after", NULL };

const Workload *snapshot_workload(const Workload *model, const SnapshotCase *snapshot, bool gpus, Pool *pool)
{
    static const char *command[] = { SHIM_SNAPSHOT, NULL };
    Workload *workload = pool_alloc(pool, sizeof *workload);
    *workload = (Workload){
        .name = "snapshot",
        .command = { command },
        .resources = { .gpus = gpus ? -1 : 0, .gpu_vendor = model->resources.gpu_vendor },
        .engine_args = model->engine_args,
        .copies = 1,
        .nodes = { "all" },
        .pod = model->pod,
        .merged_pod = model->merged_pod,
        .summary = "none",
        .policy = { { .runs = 1 }, 2 * SNAPSHOT_USUAL_S, snapshot->elevated },
    };
    return workload;
}
