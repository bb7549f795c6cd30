/* Prices on the CPU: simulates as many scenarios at once as the arena holds, with a block to a thread, and
 * then exercises them, with a scenario to a thread. */
#include "workloads/risk/cpu.h"

#include "base/os/clock.h"
#include "base/quantity.h"
#include "workloads/common/team.h"

#include <math.h>
#include <sys/mman.h>

typedef struct {
    Pricer pricer;
    Team *team;
    Simd simd;
    double memory;
    char *mapping; /* the arena, and then each thread's scratch */
    size_t mapped;
} Cpu;

/* Each thread that has a block to simulate leaves one chunk of each scenario partly empty. */
static double open_chunks(RiskSize size, int threads)
{
    return (double)MIN((size_t)threads, blocks_of(size));
}

/* The bytes that the pieces of SCENARIOS take if every path is always in the money. */
static double full_arena(RiskSize size, double scenarios, int threads)
{
    double pieces = scenarios * (double)blocks_of(size) * (double)size.steps;
    return (ceil(pieces / floor((double)CHUNK / PIECE_MOST)) + scenarios * open_chunks(size, threads)) *
           CHUNK;
}

static size_t scratch_size(RiskSize size)
{
    return MAX(simulate_scratch(size, BATCH_MOST), exercise_scratch(size));
}

/* The bytes that a job needs besides the arena, for the program, the threads' scratch, a batch and the
 * results. */
static double overhead(RiskSize size, int threads)
{
    return 32e6 + threads * (double)scratch_size(size) +
           (double)(batch_most_weights(size, BATCH_MOST) * sizeof(double)) +
           (double)(BATCH_MOST * blocks_of(size) * sizeof(Piece)) +
           (double)(2 * size.assets * size.paths * sizeof(double)) + 600 * (double)risk_scenarios(size);
}

double pricer_cpu_need(RiskSize size, int threads)
{
    return overhead(size, threads) + full_arena(size, 1, threads);
}

/* Fewer passes repeat fewer random numbers, but the gain is small once a pass has a dozen scenarios and one
 * for each thread. Stopping there keeps the score independent of how much memory lies idle. */
static size_t arena_size(const Cpu *cpu, const RiskProblem *problem)
{
    int threads = team_size(cpu->team);
    double one = full_arena(problem->size, 1, threads), room = cpu->memory - overhead(problem->size, threads);
    double wanted = fmax(fmax(1.9e9, 128e6 * threads), 4 * one);
    double useful = full_arena(problem->size, MIN(problem->n_scenarios, BATCH_MOST), threads);
    return (size_t)(fmax(one, fmin(fmin(wanted, useful), 0.9 * room)) / CHUNK) * CHUNK;
}

static bool map(Cpu *cpu, size_t size, Error **err)
{
    if (size == cpu->mapped)
        return true;
    if (cpu->mapped)
        munmap(cpu->mapping, cpu->mapped);
    cpu->mapped = 0;
    cpu->mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (cpu->mapping == MAP_FAILED) {
        error_errno(err, "cannot allocate %s", bytes_rounded((double)size).text);
        error_cause(err, CAUSE_SETUP);
        return error_hint(err, "lower --paths or --steps, or raise the limit on memory (ulimit -v)");
    }
    madvise(cpu->mapping, size, MADV_HUGEPAGE);
    cpu->mapped = size;
    return true;
}

typedef struct {
    const Cpu *cpu;
    double deadline;
    Arena arena;
    Workspace *workspaces;
    Piece *pieces; /* [scenario][block] */
    double *returns;
    const Batch *batch;
    Valuation *values; /* the batch's */
    atomic_bool full, late;
} Pass;

static bool given_up(Pass *pass)
{
    if (clock_now() > pass->deadline)
        pass->late = true;
    return pass->full || pass->late;
}

static void simulate_block(size_t block, int member, void *data)
{
    Pass *pass = data;
    Piece last[BATCH_MOST] = { 0 };
    if (given_up(pass))
        return;
    if (!SIMD_PICK(risk_paths, pass->cpu->simd)
             ->simulate(pass->batch, block, &pass->arena, &pass->workspaces[member], last, pass->returns))
        pass->full = true;
    for (int s = 0; s < pass->batch->n_scenarios; s++)
        pass->pieces[s * blocks_of(pass->batch->problem->size) + block] = last[s];
}

static void exercise_scenario(size_t s, int member, void *data)
{
    Pass *pass = data;
    Piece *pieces = pass->pieces + s * blocks_of(pass->batch->problem->size);
    if (!given_up(pass))
        pass->values[s] = SIMD_PICK(risk_exercise, pass->cpu->simd)
                              ->exercise(pass->batch, (int)s, pieces, &pass->workspaces[member]);
}

static void start_pass(Pass *pass, const Batch *batch)
{
    pass->batch = batch;
    pass->full = false;
    pass->arena.taken = 0;
    for (int i = 0; i < team_size(pass->cpu->team); i++)
        memset(pass->workspaces[i].rooms, 0, sizeof pass->workspaces[i].rooms);
}

/* How many scenarios the arena should hold, judging by the first block of the unbumped one. */
static int estimate_width(Pass *pass, const Batch *pilot)
{
    const RiskProblem *problem = pilot->problem;
    int threads = team_size(pass->cpu->team), most = MIN(problem->n_scenarios, BATCH_MOST);
    if (full_arena(problem->size, most, threads) <= (double)pass->arena.size)
        return most;
    start_pass(pass, pilot);
    simulate_block(0, 0, pass);
    double used = (double)pass->arena.taken - (double)room_size(pass->workspaces->rooms[0]);
    double unused = open_chunks(problem->size, threads) * CHUNK / 2; /* on average */
    double each = 1.08 * used * (double)blocks_of(problem->size) + unused;
    return (int)fmax(1, fmin(most, (double)pass->arena.size / each));
}

static bool price(Pricer *pricer, const RiskProblem *problem, double deadline, Prices *prices, Error **err)
{
    Cpu *cpu = (Cpu *)pricer;
    int threads = team_size(cpu->team);
    size_t arena = arena_size(cpu, problem), scratch = scratch_size(problem->size),
           blocks = blocks_of(problem->size);
    g_autoptr(Batch) pilot = batch_new(problem, 0, 1, err);
    if (!pilot || !map(cpu, arena + threads * scratch, err))
        return false;
    g_autofree Workspace *workspaces = g_new0(Workspace, threads);
    g_autofree Piece *pieces = g_new(Piece, BATCH_MOST * blocks);
    for (int i = 0; i < threads; i++)
        workspaces[i].scratch = cpu->mapping + arena + i * scratch;
    Pass pass = { cpu, deadline, { cpu->mapping, arena }, workspaces, pieces, prices->returns };

    int width = estimate_width(&pass, pilot);
    for (size_t done = 0; done < problem->n_scenarios && !pass.late;) {
        int count = batch_length(problem->n_scenarios - done, width);
        g_autoptr(Batch) batch = batch_new(problem, done, count, err);
        if (!batch)
            return false;
        start_pass(&pass, batch);
        team_share(cpu->team, blocks, simulate_block, &pass);
        if (pass.full) { /* this cannot happen with a single scenario */
            width = count * 3 / 4;
            continue;
        }
        pass.values = prices->values + done;
        team_share(cpu->team, count, exercise_scenario, &pass);
        done += count;
        prices->passes++;
    }
    prices->late = pass.late;
    return true;
}

static bool draw(Pricer *pricer, Draw *one, G_GNUC_UNUSED Error **err)
{
    SIMD_PICK(risk_paths, ((Cpu *)pricer)->simd)->draw(one);
    return true;
}

static void release(Pricer *pricer)
{
    Cpu *cpu = (Cpu *)pricer;
    if (cpu->mapped)
        munmap(cpu->mapping, cpu->mapped);
    team_free(cpu->team);
    g_free(cpu);
}

Pricer *pricer_new_cpu(int threads, Simd simd, double memory, Error **err)
{
    Team *team = team_new(threads, err);
    if (!team)
        return NULL;
    Cpu *cpu = g_new(Cpu, 1);
    *cpu = (Cpu){ { draw, price, release }, team, simd, memory };
    return &cpu->pricer;
}
