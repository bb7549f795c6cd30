/* Shares particles out among threads, in blocks. */
#include "base/os/clock.h"
#include "workloads/track/block.h"
#include "workloads/track/tracker.h"

SIMD_DECLARE(BlockKernel, block_kernel);

typedef struct {
    Tracker tracker;
    const Program *program;
    const BlockKernel *kernel;
    Team *team;
} CpuTracker;

typedef struct {
    const CpuTracker *cpu;
    Particle *particles;
    size_t count, groups, blocks;
    int turns;
} Batch;

static size_t divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

static size_t block_start(const Batch *batch, size_t block)
{
    return MIN(block * batch->groups / batch->blocks * batch->cpu->kernel->group, batch->count);
}

static void track_block(size_t block, G_GNUC_UNUSED int member, void *data)
{
    const Batch *batch = data;
    size_t start = block_start(batch, block), end = block_start(batch, block + 1);
    batch->cpu->kernel->track(batch->cpu->program, batch->particles + start, (int)(end - start),
                              batch->turns);
}

static bool track(Tracker *tracker, Particle *particles, size_t count, int turns, double *seconds,
                  G_GNUC_UNUSED Error **err)
{
    const CpuTracker *cpu = (CpuTracker *)tracker;
    /* Blocks of equal size, and as many for each thread, so that all finish together. */
    size_t threads = team_size(cpu->team), blocks = divide_up(count, BLOCK_MOST * threads) * threads;
    Batch batch = { cpu, particles, count, divide_up(count, cpu->kernel->group), blocks, turns };
    double start = clock_now();
    team_share(cpu->team, blocks, track_block, &batch);
    *seconds = clock_now() - start;
    return true;
}

Tracker *tracker_on_cpu(const Program *program, Simd simd, Team *team)
{
    CpuTracker *cpu = g_new(CpuTracker, 1);
    *cpu = (CpuTracker){ { simd_name(simd), track }, program, SIMD_PICK(block_kernel, simd), team };
    return &cpu->tracker;
}
