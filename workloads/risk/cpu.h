/* The interface between the CPU's pricer and its kernels.
 *
 * Simulation runs forwards and exercise backwards, so every step must be stored, and memory traffic would
 * set the pace. Only paths in the money matter to exercise, and they are about a third. So a block of paths
 * is simulated in cache for a whole batch of scenarios, and only its paths in the money are stored. */
#pragma once

#include "workloads/risk/batch.h"
#include "workloads/risk/pricer.h"

#include <stdatomic.h>

enum {
    BLOCK = 256, /* paths; an index into a block is a byte */
    LINE = 64,
    PIECE_MOST = LINE + BLOCK + 3 * BLOCK * sizeof(double),
    CHUNK = 20 * PIECE_MOST, /* about 128 KiB */
};

/* A piece holds the COUNT paths that are in the money, for one block of one scenario at one step. Its memory
 * starts with the Piece of the step before and then the paths' indices. From the next whole vector on come
 * their x, g and w, a vector of each in turn, and the last vectors are padded with zeros. */
typedef struct {
    const void *at;
    size_t count;
} Piece;

/* The memory for pieces. Threads take it a chunk at a time. */
typedef struct {
    char *start;
    size_t size;
    atomic_size_t taken;
} Arena;

/* What is left of a chunk. */
typedef struct {
    char *next, *end;
} Room;

static inline size_t room_size(Room room)
{
    return (uintptr_t)room.end - (uintptr_t)room.next;
}

/* The memory that belongs to one thread. */
typedef struct {
    /* Each scenario has chunks of its own. The backward pass then finds a block's next piece beside the last,
     * and seldom waits for a page to be looked up, which is slow in a virtual machine. */
    Room rooms[BATCH_MOST];
    void *scratch;      /* as large as either kernel asks, and aligned to a line */
    char gap[2 * LINE]; /* keeps other threads' writes off its cache line */
} Workspace;

static inline size_t blocks_of(RiskSize size)
{
    return (size.paths + BLOCK - 1) / BLOCK;
}

static inline size_t simulate_scratch(RiskSize size, int scenarios)
{
    size_t rows = 2 * size.assets + 3 * (size_t)batch_most_variances(size, scenarios) +
                  batch_most_tracks(size, scenarios) + scenarios;
    return rows * (BLOCK * sizeof(double) + LINE);
}

static inline size_t exercise_scratch(RiskSize size)
{
    return blocks_of(size) * BLOCK * sizeof(double);
}

typedef struct {
    void (*draw)(Draw *draw);
    /* Simulates one block. LAST gets its final piece for each scenario, and RETURNS is as in Prices. Fails
     * if the arena is full. */
    bool (*simulate)(const Batch *batch, size_t block, Arena *arena, Workspace *workspace, Piece *last,
                     double *returns);
} PathKernel;

typedef struct {
    /* Values a scenario from the final piece of each block, and uses up PIECES in doing so. */
    Valuation (*exercise)(const Batch *batch, int scenario, Piece *pieces, Workspace *workspace);
} ExerciseKernel;

SIMD_DECLARE(PathKernel, risk_paths);
SIMD_DECLARE(ExerciseKernel, risk_exercise);

/* The bytes of a piece that come before its vectors. */
static inline size_t piece_head(size_t count, size_t vector_size)
{
    return (sizeof(Piece) + count + vector_size - 1) / vector_size * vector_size;
}

static inline size_t piece_size(size_t count, size_t vector_size)
{
    size_t lanes = vector_size / sizeof(double);
    return piece_head(count, vector_size) + (count + lanes - 1) / lanes * 3 * vector_size;
}
