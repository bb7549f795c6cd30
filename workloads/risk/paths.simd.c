/* The forward pass on the CPU. Each stage is a short loop over a block, so that the processor overlaps its
 * iterations; rare cases are listed as they are met, and then dealt with a full vector at a time. */
#include "workloads/risk/cpu.h"
#include "workloads/risk/maths.h"

enum { VECTORS = BLOCK / LANES, GROUP = 4 };

/* A value for each path of a block. The gap keeps rows from all falling into the same cache sets. */
typedef struct {
    Vec at[VECTORS];
    char gap[LINE];
} Row;

/* The paths of a block that meet some condition. Laid out as the head of a piece. */
typedef union {
    struct {
        Piece before;
        uint8_t paths[BLOCK + LINE];
    };
    Vec vectors[(sizeof(Piece) + BLOCK + LINE) / sizeof(Vec)];
} List;

/* Appends the paths of vector V that have a bit in LANES, and returns the list's new length. */
INLINE size_t list_add(List *list, size_t length, unsigned v, unsigned lanes)
{
    static const uint32_t members[16] = { 0, 0,      1,      0x100,   2,      0x200,   0x201,   0x20100,
                                          3, 0x0300, 0x0301, 0x30100, 0x0302, 0x30200, 0x30201, 0x3020100 };
    static const uint8_t counts[16] = { 0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4 };
    UNROLLED
    for (unsigned lane = 0; lane < LANES; lane += 4) {
        unsigned four = LANES > 4 ? lanes >> lane & 15 : lanes;
        uint32_t paths = GUINT32_TO_LE(members[four] + (v * LANES + lane) * 0x01010101U);
        memcpy(list->paths + length, &paths, sizeof paths);
        length += counts[four];
    }
    return length;
}

/* Pads the list with path 0, so that its last vector can be gathered whole. */
INLINE void list_end(List *list, size_t length)
{
    memset(list->paths + length, 0, LANES);
}

/* Random numbers */

/* Philox4x32-10 on two vectors of counters. Only the low half of each lane has a meaning, before and after.
 */
INLINE void philox(Bits c[2][4], const Bits keys[PHILOX_ROUNDS][2])
{
    UNROLLED
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        UNROLLED
        for (int k = 0; k < 2; k++) {
            Bits a = bits_multiply(c[k][0], PHILOX_MULTIPLIER_0),
                 b = bits_multiply(c[k][2], PHILOX_MULTIPLIER_1);
            c[k][0] = b >> 32 ^ (c[k][1] ^ keys[round][0]);
            c[k][1] = b;
            c[k][2] = a >> 32 ^ (c[k][3] ^ keys[round][1]);
            c[k][3] = a;
        }
    }
}

static void expand_key(uint64_t seed, Bits keys[PHILOX_ROUNDS][2])
{
    for (uint32_t round = 0; round < PHILOX_ROUNDS; round++) {
        keys[round][0] = (Bits){ 0 } + ((uint32_t)seed + round * PHILOX_INCREMENT_0);
        keys[round][1] = (Bits){ 0 } + ((uint32_t)(seed >> 32) + round * PHILOX_INCREMENT_1);
    }
}

INLINE Vec uniform(Bits high, Bits low)
{
    return (Vec)((high << 32 | (low & UINT32_MAX)) >> 12 | (Bits)vec_all(1)) - (1 - 0x1p-53);
}

/* The draws of a block whose first path has COUNTER. */
static void draw_block(const uint32_t counter[4], const Bits keys[PHILOX_ROUNDS][2], Row *z, Row *e)
{
    Bits zero = { 0 }, paths = zero + counter[0];
    Bits c1 = zero + counter[1], c2 = zero + counter[2], c3 = zero + counter[3];
    for (int lane = 0; lane < LANES; lane++)
        paths[lane] += lane;
    for (int v = 0; v < VECTORS; v += 2, paths += 2 * LANES) {
        Bits c[2][4] = { { paths, c1, c2, c3 }, { paths + LANES, c1, c2, c3 } };
        philox(c, keys);
        UNROLLED
        for (int k = 0; k < 2; k++) {
            z->at[v + k] = uniform(c[k][0], c[k][1]);
            e->at[v + k] = uniform(c[k][2], c[k][3]);
        }
    }
    for (int v = 0; v < VECTORS; v++)
        z->at[v] = -2 * vec_log(z->at[v]);
    for (int v = 0; v < VECTORS; v++)
        vec_polar(vec_root(z->at[v]), e->at[v], &z->at[v], &e->at[v]);
}

static void draw_one(Draw *draw)
{
    Bits keys[PHILOX_ROUNDS][2], c[2][4];
    Row z, e;
    expand_key((uint64_t)draw->key[1] << 32 | draw->key[0], keys);
    for (int i = 0; i < 4; i++)
        c[0][i] = c[1][i] = (Bits){ 0 } + draw->counter[i];
    philox(c, keys);
    for (int i = 0; i < 4; i++)
        draw->block[i] = (uint32_t)c[0][i][0];
    uint32_t path = draw->counter[0] % BLOCK;
    draw_block((uint32_t[]){ draw->counter[0] - path, draw->counter[1], draw->counter[2], draw->counter[3] },
               keys, &z, &e);
    draw->z = z.at[path / LANES][path % LANES];
    draw->e = e.at[path / LANES][path % LANES];
}

/* One step of a variance process */

typedef struct {
    Row v;
    Row drift, width; /* the log price moves by drift + width * W */
} Process;

INLINE Vec next_mean(const Variance *k, Vec v)
{
    return vec_fma(v, vec_all(k->mean_slope), vec_all(k->mean_base));
}

INLINE Vec next_spread(const Variance *k, Vec v)
{
    return vec_fma(v, vec_all(k->spread_slope), vec_all(k->spread_base));
}

/* The exponential branch, for the listed paths. */
static void step_near_zero(const Variance *k, const List *list, size_t length, const Row *now, const Row *z,
                           Row *next, Row *correction)
{
    for (size_t i = 0; i < length; i += LANES) {
        Vec v = vec_gather(now, list->paths + i), m = next_mean(k, v);
        Vec beta = 2 * m / vec_fma(m, m, next_spread(k, v)), moving = beta * m; /* 1 - p, below 0.8 */
        Vec tail = vec_log_tail(vec_max(vec_gather(z, list->paths + i), vec_all(-0.85)));
        Vec after = vec_max((vec_log(moving) - tail) / beta, vec_all(0));
        Vec g = vec_log(1 + moving * k->alpha / (beta - k->alpha));
        for (size_t lane = 0; lane < LANES && i + lane < length; lane++) {
            ((double *)next)[list->paths[i + lane]] = after[lane];
            ((double *)correction)[list->paths[i + lane]] = g[lane];
        }
    }
}

/* With c = a b^2, the quadratic branch needs no division: c = sqrt(m^2 - s^2 / 2) and a = m - c. */
static void step_variance(Variance k, const Row *z, Process *process)
{
    Row *now = &process->v, *next = &process->width, *correction = &process->drift;
    Row as, cs;
    List list;
    size_t length = 0;
    for (int v = 0; v < VECTORS; v++) {
        Vec m = next_mean(&k, now->at[v]), square = m * m, spread = next_spread(&k, now->at[v]);
        length = list_add(&list, length, v, vec_above(spread, CRITICAL_PSI * square));
        cs.at[v] = vec_root(vec_max(vec_fma(spread, vec_all(-0.5), square), square * 0.125));
        as.at[v] = m - cs.at[v];
    }
    for (int v = 0; v < VECTORS; v++) {
        Vec a = as.at[v], c = cs.at[v], y = 2 * k.alpha * a, normal = z->at[v];
        next->at[v] = vec_fma(vec_fma(a, normal, vec_root(4 * a * c)), normal, c);
        if (k.tame)
            correction->at[v] = vec_fma(k.alpha * c, POLYNOMIAL(y, 1, 1, 1, 1, 1, 1),
                                        y * POLYNOMIAL(y, 1.0 / 2, 1.0 / 4, 1.0 / 6, 1.0 / 8, 1.0 / 10));
        else
            correction->at[v] = k.alpha * c / (1 - y) - 0.5 * vec_log(1 - y);
    }
    list_end(&list, length);
    step_near_zero(&k, &list, length, now, z, next, correction);
    for (int v = 0; v < VECTORS; v++) {
        Vec before = now->at[v], after = vec_max(next->at[v], vec_all(0));
        process->drift.at[v] =
            vec_fma(after, vec_all(k.k2), -vec_fma(before, vec_all(k.k3 / 2), correction->at[v]));
        process->width.at[v] = vec_root(k.k3 * (before + after));
        now->at[v] = after;
    }
}

static void step_track(const Process *process, const double *weights, int asset, const Row *e, Row *track)
{
    for (int v = 0; v < VECTORS; v += GROUP) {
        Vec shock[GROUP] = { 0 };
        for (int j = 0; j <= asset; j++) {
            UNROLLED
            for (int k = 0; k < GROUP; k++)
                shock[k] = vec_fma(e[j].at[v + k], vec_all(weights[j]), shock[k]);
        }
        UNROLLED
        for (int k = 0; k < GROUP; k++)
            track->at[v + k] += vec_fma(process->width.at[v + k], shock[k], process->drift.at[v + k]);
    }
}

/* One step of a scenario */

typedef struct {
    const Batch *batch;
    size_t paths; /* the last block may be short */
    Row *z, *e, *tracks, *peaks;
    Process *processes;
    Row others_best, others_variance; /* among the assets that the last scenario did not bump */
} Block;

/* An asset's rows in one scenario. Its log price is its track plus SHIFT. */
typedef struct {
    const Vec *track, *v;
    double shift;
} Rival;

/* Finds the largest log price among COUNT rivals, and the variance of the one that has it. */
static void find_best(const Rival *rivals, int count, Row *best, Row *variance)
{
    g_assert(count > 0);
    for (int v = 0; v < VECTORS; v += GROUP) {
        Vec b[GROUP], w[GROUP];
        UNROLLED
        for (int k = 0; k < GROUP; k++) {
            b[k] = rivals[0].track[v + k] + rivals[0].shift;
            w[k] = rivals[0].v[v + k];
        }
        for (int i = 1; i < count; i++) {
            UNROLLED
            for (int k = 0; k < GROUP; k++) {
                Vec price = rivals[i].track[v + k] + rivals[i].shift;
                w[k] = vec_if_above(price, b[k], rivals[i].v[v + k], w[k]);
                b[k] = vec_max(price, b[k]);
            }
        }
        UNROLLED
        for (int k = 0; k < GROUP; k++) {
            best->at[v + k] = b[k];
            variance->at[v + k] = w[k];
        }
    }
}

/* Lists the assets of SCENARIO after STEP that it bumps, or those that it does not. Returns their number. */
static int list_rivals(const Block *block, int scenario, int step, bool bumped, Rival *rivals)
{
    size_t assets = (size_t)block->batch->problem->size.assets;
    int count = 0;
    for (size_t i = scenario * assets; i < (scenario + 1) * assets; i++) {
        const Leg *leg = &block->batch->legs[i];
        if (block->batch->bumped[i] == bumped)
            rivals[count++] = (Rival){ block->tracks[leg->track].at, block->processes[leg->variance].v.at,
                                       leg->offset + step * leg->slope };
    }
    return count;
}

/* Finds the best asset of SCENARIO after STEP, as find_best does. Scenarios must come in order, because those
 * that bump the same assets share one search among all the other assets. */
static void find_best_of_scenario(Block *block, int scenario, int step, Row *best, Row *variance)
{
    size_t assets = (size_t)block->batch->problem->size.assets;
    const bool *bumped = block->batch->bumped + scenario * assets;
    Rival rivals[RISK_MOST_ASSETS];
    if (scenario == 0 || memcmp(bumped, bumped - assets, assets) != 0) {
        int unbumped = list_rivals(block, scenario, step, false, rivals);
        if (unbumped > 0)
            find_best(rivals, unbumped, &block->others_best, &block->others_variance);
    }
    int count = list_rivals(block, scenario, step, true, rivals);
    if ((size_t)count < assets)
        rivals[count++] = (Rival){ block->others_best.at, block->others_variance.at, 0 };
    find_best(rivals, count, best, variance);
}

/* Takes SIZE bytes from ROOM, which gets a new chunk if it needs one. Returns NULL if the arena is full. */
static void *take(Room *room, Arena *arena, size_t size)
{
    if (room_size(*room) < size) {
        size_t offset = atomic_fetch_add(&arena->taken, CHUNK);
        if (offset + CHUNK > arena->size)
            return NULL;
        *room = (Room){ arena->start + offset, arena->start + offset + CHUNK };
    }
    room->next += size;
    return room->next - size;
}

/* Stores the paths that are in the money after STEP as a new piece in ROOM, which then takes the place of
 * LAST. Fails if the arena is full. */
static bool record(Block *block, int scenario, int step, Piece *last, Room *room, Arena *arena)
{
    Row best, w, *peak = &block->peaks[scenario];
    Vec gain = vec_all(block->batch->gain), pull = vec_all(block->batch->pull);
    List list;
    size_t length = 0;
    find_best_of_scenario(block, scenario, step, &best, &w);
    for (int v = 0; v < VECTORS; v++)
        best.at[v] = vec_exp(best.at[v]);
    for (int v = 0; v < VECTORS; v++) {
        peak->at[v] = vec_max(best.at[v], peak->at[v]);
        Vec payoff = vec_fma(gain, best.at[v] - 1, pull * (peak->at[v] - best.at[v]));
        length = list_add(&list, length, v, vec_above(payoff, vec_all(0)));
    }
    while (length > 0 && list.paths[length - 1] >= block->paths)
        length--;
    Vec *to = take(room, arena, piece_size(length, sizeof(Vec)));
    if (!to)
        return false;
    list_end(&list, length);
    list.before = *last;
    *last = (Piece){ to, length };
    for (size_t i = 0; i < piece_head(length, sizeof(Vec)) / sizeof(Vec); i++)
        vec_stream(to++, list.vectors[i]);
    for (size_t i = 0; i < length; i += LANES) {
        Vec price = vec_gather(&best, list.paths + i);
        vec_stream(to++, vec_first(price - 1, length - i));
        vec_stream(to++, vec_first(vec_gather(peak, list.paths + i) - price, length - i));
        vec_stream(to++, vec_first(vec_gather(&w, list.paths + i), length - i));
    }
    return true;
}

static void fill(Row *row, double value)
{
    for (int v = 0; v < VECTORS; v++)
        row->at[v] = vec_all(value);
}

static Block start_block(const Batch *batch, size_t first_path, Row *rows)
{
    RiskSize size = batch->problem->size;
    Block block = { batch, MIN(BLOCK, size.paths - first_path), .z = rows, .e = rows + size.assets };
    block.tracks = block.e + size.assets;
    block.peaks = block.tracks + batch->n_tracks;
    block.processes = (Process *)(block.peaks + batch->n_scenarios);
    for (int t = 0; t < batch->n_tracks; t++)
        fill(&block.tracks[t], 0);
    for (int s = 0; s < batch->n_scenarios; s++)
        fill(&block.peaks[s], batch->terms[s].peak);
    for (int u = 0; u < batch->n_variances; u++)
        fill(&block.processes[u].v, batch->variances[u].start);
    return block;
}

static bool simulate(const Batch *batch, size_t index, Arena *arena, Workspace *workspace, Piece *last,
                     double *returns)
{
    RiskSize size = batch->problem->size;
    Block block = start_block(batch, index * BLOCK, workspace->scratch);
    Bits keys[PHILOX_ROUNDS][2];
    expand_key(size.seed, keys);
    for (int step = 1; step <= size.steps; step++) {
        for (int i = 0; i < size.assets; i++)
            draw_block((uint32_t[]){ index * BLOCK, step, i, 0 }, keys, &block.z[i], &block.e[i]);
        for (int u = 0; u < batch->n_variances; u++)
            step_variance(batch->variances[u], &block.z[batch->variances[u].asset], &block.processes[u]);
        for (int t = 0; t < batch->n_tracks; t++) {
            Track track = batch->tracks[t];
            step_track(&block.processes[track.variance], batch->weights + track.weights,
                       batch->variances[track.variance].asset, block.e, &block.tracks[t]);
        }
        for (int s = 0; s < batch->n_scenarios; s++) {
            if (!record(&block, s, step, &last[s], &workspace->rooms[s], arena)) {
                vec_stream_end();
                return false;
            }
        }
    }
    vec_stream_end();
    for (int i = 0; i < size.assets; i++)
        memcpy(returns + i * size.paths + index * BLOCK, &block.tracks[i], block.paths * sizeof(double));
    return true;
}

const PathKernel SIMD_NAME(risk_paths) = { draw_one, simulate };
