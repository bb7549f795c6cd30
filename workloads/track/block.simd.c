/* The tuned path. Nearly all the work is Horner's rule, a chain of dependent multiply-adds, so a group
 * of several vectors goes through it side by side to keep every FMA unit busy. */
#include "workloads/track/block.h"
#include "workloads/common/vector.h"

/* As many as can keep the two running sums of Horner's rule in registers. Where a multiply-add takes five
 * cycles, as on Zen 2, four would leave a fifth of them idle. */
#if defined(__AVX512F__) || defined(__aarch64__)
#define VECTORS 6
#elif defined(__AVX2__)
#define VECTORS 5
#else
#define VECTORS 4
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
    pack->x[lane] = at[X] * PER_METRE;
    pack->y[lane] = at[Y] * PER_METRE;
    pack->u[lane] = at[PX] * rpp;
    pack->w[lane] = at[PY] * rpp;
    pack->zeta[lane] = at[ZETA] * PER_METRE;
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
        .at = { pack->x[lane] / PER_METRE, pack->u[lane] * momentum, pack->y[lane] / PER_METRE,
                pack->w[lane] * momentum, pack->zeta[lane] / PER_METRE, pack->delta[lane] },
        .turns = block->turn,
        .lost = lost,
    };
    block->alive--;
}

static __attribute__((noinline, cold)) void retire_lost(Block *block, const Step *step)
{
    for (int i = 0; i < (block->end - block->packs) * LANES; i++) {
        const Pack *pack = &block->packs[i / LANES];
        if (((Mask)pack->x | (Mask)pack->y)[i % LANES] >> OUTSIDE_BIT & 1) {
            retire_lane(block, i, step->drift);
            idle_lane(block, i);
        }
    }
}

/* Returns bits for any_outside. */
INLINE Mask drift(Pack *pack, Vec u, Vec w, Vec length, Vec half_back)
{
    Vec x = vec_fma(length, u, pack->x), y = vec_fma(length, w, pack->y);
    pack->x = x;
    pack->y = y;
    pack->zeta = vec_fma(half_back, vec_fma(w, w, vec_fma(u, u, pack->slip)), pack->zeta);
    return (Mask)x | (Mask)y;
}

INLINE bool any_outside(Mask bits)
{
    int64_t all = 0;
    _Pragma("GCC unroll 8") for (int lane = 0; lane < LANES; lane++) all |= bits[lane];
    return all >> OUTSIDE_BIT & 1;
}

static Mask drift_block(Block *block, const Step *step)
{
    Vec length = vec_all(step->length), half_back = vec_all(-step->length / 2);
    Mask bits = { 0 };
    for (Pack *pack = block->packs; pack < block->end; pack++)
        bits |= drift(pack, pack->u, pack->w, length, half_back);
    return bits;
}

/* The sum becomes sum (x + i y) + term. */
INLINE void horner(Vec *sum_re, Vec *sum_im, const Pack *pack, Vec term_re, Vec term_im)
{
    Vec re = *sum_re, im = *sum_im;
#if defined(__AVX2__) && !defined(__AVX512F__)
    /* Sixteen registers are enough only if x stays in memory. Left to choose, compilers spill the sums. */
    __asm__("vfnmadd231pd %[y], %[im], %[part]\n\t"
            "vfmadd132pd %[x], %[term_im], %[im]\n\t"
            "vfmadd231pd %[y], %[re], %[im]\n\t"
            "vfmadd132pd %[x], %[part], %[re]"
            : [re] "+&x"(re), [im] "+&x"(im), [part] "+&x"(term_re)
            : [x] "m"(pack->x), [y] "x"(pack->y), [term_im] "x"(term_im));
#else
    Vec part = vec_fma(im, -pack->y, term_re);
    im = vec_fma(re, pack->y, vec_fma(im, pack->x, term_im));
    re = vec_fma(re, pack->x, part);
#endif
    *sum_re = re;
    *sum_im = im;
}

/* A kick and the drift after it. Without one the length is 0, and the caller ignores the result. */
INLINE Mask kick_block(Block *block, const Step *step, const Coefficient *terms, bool bend)
{
    const Coefficient *end = terms + step->order + 1;
    const double length = step->length, half_back = -length / 2, a = step->a, b = step->b;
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
            EACH_VECTOR(v)
            horner(&re[v], &im[v], &group[v], term_re, term_im);
        }
        EACH_VECTOR(v)
        {
            Pack *pack = &group[v];
            if (bend) {
                re[v] = vec_fma(vec_all(b), pack->x, vec_fma(-vec_all(a), pack->delta, re[v]));
                pack->zeta = vec_fma(-vec_all(a), pack->x, pack->zeta);
            }
            Vec u = vec_fma(-re[v], pack->rpp, pack->u), w = vec_fma(im[v], pack->rpp, pack->w);
            pack->u = u;
            pack->w = w;
            bits |= drift(pack, u, w, vec_all(length), vec_all(half_back));
        }
    }
    return bits;
}

/* As exact as its argument, which is all that a cavity needs; calling sin() costs 2% of a turn. */
INLINE Vec vec_sin(Vec angle)
{
    const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
    Vec half_turns = angle * (1 / G_PI) + rounder, rest = angle - (half_turns - rounder) * G_PI;
    Vec square = rest * rest, series = vec_all(1);
    _Pragma("GCC unroll 10") for (int n = 21; n > 1; n -= 2) series =
        vec_fma(series, square * (-1.0 / (n * (n - 1))), vec_all(1));
    return vec_select(-((Mask)half_turns & 1), -rest * series, rest * series);
}

static void cavity(const Block *block, Pack *pack, const Step *step)
{
    double beta0 = block->beta0, mass2 = block->mass * block->mass;
    Vec tau = pack->zeta / ((1 - pack->slip / 2) * beta0), before = 1 + pack->delta;
    Vec energy = vec_sqrt(before * before + mass2) + step->a * vec_sin(step->b - step->c * tau);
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
        if (any_outside(bits) && step->drift) {
            retire_lost(block, step);
            if (block->alive == 0)
                return;
        }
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
