/* The tuned path. Nearly all the work is Horner's rule, a chain of dependent multiply-adds, so a group
 * of several vectors goes through it side by side to keep every FMA unit busy. */
#include "workloads/track/block.h"
#include "workloads/common/vector.h"

/* As many as leave the running sums of Horner's rule in registers. */
#if defined(__AVX512F__) || defined(__aarch64__)
#define VECTORS 6
#else
#define VECTORS 5
#endif
#define GROUP (VECTORS * LANES)
#define EACH_VECTOR(v) _Pragma("GCC unroll 8") for (int v = 0; v < VECTORS; v++)
G_STATIC_ASSERT(BLOCK_MOST % GROUP == 0);

/* LANES particles. Slopes stand in for momenta, which spares every drift two multiplications. */
typedef struct {
    Vec x, y, u, w, zeta, delta; /* u = px rpp, w = py rpp */
    Vec rpp;                     /* 1 / (1 + delta) */
    Vec slip;                    /* 2 (1 - rvv) */
} Pack;

typedef struct {
    Pack packs[BLOCK_MOST / LANES], *end;
    Particle *particles;
    int count, alive, turn;
    double beta0, mass;
} Block;

static void put_lane(Block *block, int index, const double *at, double rvv)
{
    Pack *pack = &block->packs[index / LANES];
    int lane = index % LANES;
    double rpp = 1 / (1 + at[DELTA]);
    pack->x[lane] = at[X];
    pack->y[lane] = at[Y];
    pack->u[lane] = at[PX] * rpp;
    pack->w[lane] = at[PY] * rpp;
    pack->zeta[lane] = at[ZETA];
    pack->delta[lane] = at[DELTA];
    pack->rpp[lane] = rpp;
    pack->slip[lane] = 2 * (1 - rvv);
}

/* A lane with no particle follows the reference orbit, where its numbers stay ordinary. */
static void idle_lane(Block *block, int index)
{
    put_lane(block, index, (const double[COORDINATES]){ 0 }, 1);
}

/* Writes a lane's particle back, unless it has none. */
static void retire_lane(Block *block, int index, int lost)
{
    if (index >= block->count || block->particles[index].lost)
        return;
    const Pack *pack = &block->packs[index / LANES];
    int lane = index % LANES;
    double momentum = 1 + pack->delta[lane];
    block->particles[index] = (Particle){
        .at = { pack->x[lane], pack->u[lane] * momentum, pack->y[lane], pack->w[lane] * momentum,
                pack->zeta[lane], pack->delta[lane] },
        .turns = block->turn,
        .lost = lost,
    };
    block->alive--;
}

static __attribute__((noinline, cold)) void retire_lost(Block *block, const Step *step)
{
    for (int i = 0; i < (block->end - block->packs) * LANES; i++) {
        const Pack *pack = &block->packs[i / LANES];
        if (!(fabs(pack->x[i % LANES]) < 1 && fabs(pack->y[i % LANES]) < 1)) {
            retire_lane(block, i, step->drift);
            idle_lane(block, i);
        }
    }
}

/* Doubling a number sets the top bit of its exponent exactly when it is NaN or at least 1 in size. So
 * the bits of every doubled position can be or-ed together, and tested once for the whole block. */
INLINE Mask drift(Pack *pack, Vec u, Vec w, Vec length, Vec half_back)
{
    Vec x = vec_fma(length, u, pack->x), y = vec_fma(length, w, pack->y);
    pack->x = x;
    pack->y = y;
    pack->zeta = vec_fma(half_back, vec_fma(w, w, vec_fma(u, u, pack->slip)), pack->zeta);
    return (Mask)(x + x) | (Mask)(y + y);
}

INLINE bool any_outside(Mask bits)
{
    int64_t all = 0;
    _Pragma("GCC unroll 8") for (int lane = 0; lane < LANES; lane++) all |= bits[lane];
    return all >> 62 & 1;
}

static Mask drift_block(Block *block, const Step *step)
{
    Vec length = vec_all(step->length), half_back = vec_all(-step->length / 2);
    Mask bits = { 0 };
    for (Pack *pack = block->packs; pack < block->end; pack++)
        bits |= drift(pack, pack->u, pack->w, length, half_back);
    return bits;
}

/* A kick and the drift after it. Without one the length is 0, and the caller ignores the result. */
INLINE Mask kick_block(Block *block, const Step *step, const Coefficient *terms, bool bend)
{
    const Coefficient *end = terms + step->order + 1;
    const double half_back = -step->length / 2;
    Mask bits = { 0 };
    for (Pack *group = block->packs, *last = block->end; group < last; group += VECTORS) {
        Vec re[VECTORS], im[VECTORS];
        EACH_VECTOR(v)
        {
            re[v] = vec_all(terms->re);
            im[v] = vec_all(terms->im);
        }
        for (const Coefficient *term = terms + 1; term < end; term++) {
            Vec term_re = vec_all(term->re), term_im = vec_all(term->im);
#if VECTORS == 5
            __asm__("" : "+r"(group));
#endif
            EACH_VECTOR(v)
            {
                Vec x = group[v].x, y = group[v].y, part = vec_fma(-im[v], y, term_re);
                im[v] = vec_fma(re[v], y, vec_fma(im[v], x, term_im));
                re[v] = vec_fma(re[v], x, part);
            }
        }
        EACH_VECTOR(v)
        {
            Pack *pack = &group[v];
            if (bend) {
                re[v] = vec_fma(vec_all(step->b), pack->x, vec_fma(-vec_all(step->a), pack->delta, re[v]));
                pack->zeta = vec_fma(-vec_all(step->a), pack->x, pack->zeta);
            }
            Vec u = vec_fma(-re[v], pack->rpp, pack->u), w = vec_fma(im[v], pack->rpp, pack->w);
            pack->u = u;
            pack->w = w;
            bits |= drift(pack, u, w, vec_all(step->length), vec_all(half_back));
        }
    }
    return bits;
}

INLINE Vec vec_sqrt(Vec value)
{
    _Pragma("GCC unroll 8") for (int lane = 0; lane < LANES; lane++) value[lane] = sqrt(value[lane]);
    return value;
}

static void cavity(const Block *block, Pack *pack, const Step *step)
{
    double beta0 = block->beta0, mass2 = block->mass * block->mass;
    Vec tau = pack->zeta / ((1 - pack->slip / 2) * beta0), before = 1 + pack->delta;
    Vec phase = step->b - step->c * tau, energy = vec_sqrt(before * before + mass2);
    for (int lane = 0; lane < LANES; lane++)
        energy[lane] += step->a * sin(phase[lane]);
    Vec momentum = vec_sqrt(energy * energy - mass2), beta = momentum / energy;
    pack->delta = momentum - 1;
    pack->rpp = 1 / momentum;
    pack->slip = 2 * (1 - beta / beta0);
    pack->zeta = tau * beta;
    pack->u *= before * pack->rpp;
    pack->w *= before * pack->rpp;
}

INLINE void rotate(Vec *x, Vec *y, double cosine, double sine)
{
    Vec turned = cosine * *x + sine * *y;
    *y = cosine * *y - sine * *x;
    *x = turned;
}

/* The actions that are too rare for their speed to matter. */
static void act(Block *block, const Step *step)
{
    for (Pack *pack = block->packs; pack < block->end; pack++)
        if (step->action == ACT_SHIFT) {
            pack->x -= step->a;
            pack->y -= step->b;
        } else if (step->action == ACT_ROTATE) {
            rotate(&pack->x, &pack->y, step->a, step->b);
            rotate(&pack->u, &pack->w, step->a, step->b);
        } else if (step->action == ACT_BEND_Y) {
            pack->w += (step->a * pack->delta - step->b * pack->y) * pack->rpp;
            pack->zeta -= step->a * pack->y;
        } else {
            cavity(block, pack, step);
        }
}

static void track_turn(Block *block, const Program *program)
{
    const Coefficient *coefficients = (const Coefficient *)program->coefficients->data;
    const Step *step = (const Step *)program->steps->data;
    for (const Step *end = step + program->steps->len; step < end; step++) {
        Mask bits = { 0 };
        if (step->action == ACT_KICK) {
            bits = kick_block(block, step, coefficients + step->first, false);
        } else if (step->action == ACT_BEND) {
            bits = kick_block(block, step, coefficients + step->first, true);
        } else {
            if (step->action != ACT_NOTHING)
                act(block, step);
            if (step->drift)
                bits = drift_block(block, step);
        }
        if (any_outside(bits) && step->drift)
            retire_lost(block, step);
    }
}

static void track(const Program *program, Particle *particles, int count, int turns)
{
    const Beam *beam = &program->beam;
    Block block = { .particles = particles,
                    .count = count,
                    .alive = count,
                    .beta0 = beam_beta0(beam),
                    .mass = beam->mass0 / beam->p0c };
    int lanes = (count + GROUP - 1) / GROUP * GROUP;
    block.end = block.packs + lanes / LANES;
    for (int i = 0; i < lanes; i++)
        if (i < count)
            put_lane(&block, i, particles[i].at, beam_rvv(beam, particles[i].at[DELTA]));
        else
            idle_lane(&block, i);
    for (; block.turn < turns && block.alive > 0; block.turn++)
        track_turn(&block, program);
    for (int i = 0; i < count; i++)
        retire_lane(&block, i, 0);
}

const BlockKernel SIMD_NAME(block_kernel) = { GROUP, track };
