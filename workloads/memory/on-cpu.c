/* The arrays in the host's memory. Each thread has its own part of each, which it is the first to touch. */
#include "workloads/common/pages.h"
#include "workloads/memory/arrays.h"
#include "workloads/memory/loops.h"

typedef struct {
    uint64_t first;
    size_t count;
    double *arrays[3];
    bool bound;
    Placed placed;
    Mismatch mismatch;
} Part;

typedef struct {
    Arrays base;
    const Placement *placement;
    Team *team;
    const MemoryLoops *loops;
    Part *parts;
} OnCpu;

typedef struct {
    OnCpu *self;
    Operation operation;
    Stores stores;
    long passes;
    int array;
} CpuTask;

static void fill_part(int member, void *data)
{
    OnCpu *self = data;
    Part *part = &self->parts[member];
    const Chain *chain = &self->base.chain;
    part->bound = placement_bind(self->placement, member);
    chain_fill(chain, chain->sums, part->first, part->count, part->arrays[chain->sums]);
    chain_fill(chain, chain->steps, part->first, part->count, part->arrays[chain->steps]);
    memset(part->arrays[chain->spare], 0xff, part->count * sizeof(double));
    part->placed =
        placement_locate(self->placement, member, part->arrays[0], 3 * part->count * sizeof(double));
}

static void run_part(int member, void *data)
{
    const CpuTask *task = data;
    const Part *part = &task->self->parts[member];
    Chain chain = task->self->base.chain;
    for (long i = 0; i < task->passes; i++) {
        Pass pass = chain_next(&chain, task->operation);
        task->self->loops->loop[task->operation][task->stores](part->arrays[pass.to], part->arrays[pass.from],
                                                               part->arrays[pass.other], part->count);
    }
}

static bool run(Arrays *base, Operation operation, int kind, long passes, G_GNUC_UNUSED Error **err)
{
    OnCpu *self = (OnCpu *)base;
    team_run(self->team, run_part, &(CpuTask){ self, operation, kind, passes });
    return true;
}

static void check_part(int member, void *data)
{
    const CpuTask *task = data;
    Part *part = &task->self->parts[member];
    chain_check(&task->self->base.chain, task->array, part->first, part->count, part->arrays[task->array],
                &part->mismatch);
}

static bool check(Arrays *base, int array, Mismatch *mismatch, G_GNUC_UNUSED Error **err)
{
    OnCpu *self = (OnCpu *)base;
    team_run(self->team, check_part, &(CpuTask){ self, .array = array });
    for (int i = team_size(self->team); i-- > 0;)
        if (self->parts[i].mismatch.found)
            *mismatch = self->parts[i].mismatch;
    return true;
}

Arrays *arrays_on_cpu(size_t length, const Placement *placement, Team *team, Pool *pool, Error **err)
{
    static const char *const kinds[] = { "streaming stores", "cached stores", NULL };
    size_t threads = (size_t)team_size(team), blocks = length / BLOCK;
    Simd simd;
    simd_choose("auto", &simd, NULL);
    OnCpu *self = pool_alloc(pool, sizeof *self);
    *self = (OnCpu){ { length, kinds, CHAIN_START, run, check },
                     placement,
                     team,
                     SIMD_PICK(memory_loops, simd),
                     pool_alloc(pool, threads * sizeof(Part)) };
    for (size_t i = 0; i < threads; i++) {
        Part *part = &self->parts[i];
        part->first = blocks * i / threads * BLOCK;
        part->count = blocks * (i + 1) / threads * BLOCK - part->first;
        /* A huge page to spare keeps the next thread's first page from being one of ours. */
        double *memory = pages_new(pool, 3 * part->count * sizeof(double) + (2 << 20), PAGES_PRIVATE, err);
        if (!memory)
            return NULL;
        for (size_t a = 0; a < 3; a++)
            part->arrays[a] = memory + a * part->count;
    }
    team_run(team, fill_part, self);
    return &self->base;
}

json_t *arrays_nodes(const Arrays *arrays)
{
    const OnCpu *self = (const OnCpu *)arrays;
    hwloc_topology_t topology = self->placement->topology;
    json_t *nodes = json_array();
    for (hwloc_obj_t node = NULL; (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
        int threads = 0;
        bool bound = true, local = true, remote = false;
        for (int i = 0; i < self->placement->threads; i++)
            if (self->placement->nodes[i] == node) {
                threads++;
                bound &= self->parts[i].bound;
                local &= self->parts[i].placed == PLACED_LOCALLY;
                remote |= self->parts[i].placed == PLACED_ELSEWHERE;
            }
        if (threads)
            json_array_append_new(nodes, json_pack("{si si sb so}", "node", (int)node->os_index, "threads",
                                                   threads, "bound", bound, "local",
                                                   local || remote ? json_boolean(local) : json_null()));
    }
    return nodes;
}
