/* Tracks a block of particles with vector instructions. Two things keep the FMA units busy.
 *
 * Nearly all the work is Horner's rule, which is a chain of dependent multiply-adds. So a group of several
 * vectors goes through it side by side.
 *
 * Storing a vector costs as much as two multiply-adds, and a step must store five. That is too many for a
 * kick of low order, so such a kick runs as the "tail" of the step before it, on values that are still in
 * registers. */
#include "workloads/track/block.h"
#include "workloads/common/vector.h"

#include <string.h>

/* A group has as many vectors as can keep the two running sums of Horner's rule in registers. Where a
 * multiply-add takes five cycles, as on Zen 2, four vectors would leave the units idle a fifth of the time.
 */
#if defined(__AVX512F__) || defined(__aarch64__)
#define VECTORS 6
#elif defined(__AVX2__)
#define VECTORS 5
#else
#define VECTORS 4
#endif
#define GROUP (VECTORS * LANES)
#define EACH_VECTOR(v) UNROLLED for (int v = 0; v < VECTORS; v++)
G_STATIC_ASSERT(BLOCK_MOST % GROUP == 0);

enum {
    TAIL_ORDER = 4,      /* the highest order of a tail */
    STRETCH_STEPS = 512, /* how many steps run between two tests for loss */
};

/* A pack holds LANES particles. It keeps their slopes instead of their momenta, which saves two
 * multiplications in every drift. */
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

/* The constants of a drift, in every lane. */
typedef struct {
    Vec length, half_back;
} Drift;

INLINE Drift drift_of(const Step *step)
{
    return (Drift){ vec_all(step->length), vec_all(-step->length / 2) };
}

/* Returns ZETA after a drift at the slopes U and W. */
INLINE Vec drift_zeta(const Drift *drift, const Pack *pack, Vec zeta, Vec u, Vec w)
{
    return vec_fma(drift->half_back, vec_fma(w, w, vec_fma(u, u, pack->slip)), zeta);
}

/* Returns BITS with the bits of the positions X and Y or-ed in. */
INLINE Mask add_bits(Mask bits, Vec x, Vec y)
{
#if LANES == 8
    /* With AVX-512 each logical instruction displaces a multiply-add, so this does both ors in one. */
    return (Mask)_mm512_ternarylogic_epi64((__m512i)bits, (__m512i)x, (__m512i)y, 0xfe);
#else
    return bits | ((Mask)x | (Mask)y);
#endif
}

/* BITS are the bits of many positions, or-ed together. */
INLINE bool any_outside(Mask bits)
{
    int64_t all = 0;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        all |= bits[lane];
    return all >> OUTSIDE_BIT & 1;
}

static Mask drift_block(Block *block, const Step *step)
{
    Drift drift = drift_of(step);
    Mask bits = { 0 };
    for (Pack *pack = block->packs; pack < block->end; pack++) {
        pack->x = vec_fma(drift.length, pack->u, pack->x);
        pack->y = vec_fma(drift.length, pack->w, pack->y);
        pack->zeta = drift_zeta(&drift, pack, pack->zeta, pack->u, pack->w);
        bits = add_bits(bits, pack->x, pack->y);
    }
    return bits;
}

typedef struct {
    Vec re, im;
} Complex;

INLINE Complex complex_all(Coefficient term)
{
    return (Complex){ vec_all(term.re), vec_all(term.im) };
}

/* One step of Horner's rule: returns SUM (x + i y) + TERM. */
INLINE Complex horner(Complex sum, Vec x, Vec y, Complex term)
{
    return (Complex){ vec_fma(sum.re, x, vec_fnma(sum.im, y, term.re)),
                      vec_fma(sum.re, y, vec_fma(sum.im, x, term.im)) };
}

#if LANES == 4
/* AVX2's sixteen registers hold a group's sums and the y of three of its vectors. All other positions must be
 * read from memory at each use. Left to choose, compilers spill the sums instead. */
#define HORNER_AVX2(sum, pack, term, y_is_in)                                                                \
    __asm__("vfnmadd231pd %[y], %[im], %[part]\n\t"                                                          \
            "vfmadd132pd %[x], %[term_im], %[im]\n\t"                                                        \
            "vfmadd231pd %[y], %[re], %[im]\n\t"                                                             \
            "vfmadd132pd %[x], %[part], %[re]"                                                               \
            : [re] "+&x"((sum).re), [im] "+&x"((sum).im), [part] "+&x"((term).re)                            \
            : [x] "m"((pack).x), [y] y_is_in((pack).y), [term_im] "x"((term).im))
#endif

/* One step of Horner's rule at the position of vector V of GROUP. */
INLINE Complex horner_in_group(Complex sum, const Pack *group, int v, Complex term)
{
#if LANES == 4
    if (v < 3)
        HORNER_AVX2(sum, group[v], term, "x");
    else
        HORNER_AVX2(sum, group[v], term, "m");
    return sum;
#else
    return horner(sum, group[v].x, group[v].y, term);
#endif
}

/* The constants of a kick and its tail, in every lane. */
typedef struct {
    Drift drift, tail_drift;
    Vec a, b;
    Complex tail_terms[TAIL_ORDER + 1];
} KickConstants;

/* Takes PACK, whose slopes after the kick are U and W, through the drift and then the tail, if TAIL is not 0.
 * Returns BITS with those of its positions or-ed in. */
INLINE Mask finish_kick(Pack *pack, Vec u, Vec w, const KickConstants *kick, bool bend, int tail, Mask bits)
{
    Vec x = vec_fma(kick->drift.length, u, pack->x), y = vec_fma(kick->drift.length, w, pack->y);
    bits = add_bits(bits, x, y);
    Complex field = { 0 };
    if (tail) {
        field = kick->tail_terms[0];
        UNROLLED
        for (int n = 1; n <= tail; n++)
            field = horner(field, x, y, kick->tail_terms[n]);
        VEC_FINISH_HERE(field.re);
        VEC_FINISH_HERE(field.im);
    }
    Vec zeta = drift_zeta(&kick->drift, pack, pack->zeta, u, w);
    if (bend)
        zeta = vec_fnma(kick->a, pack->x, zeta);
    if (tail) {
        u = vec_fnma(field.re, pack->rpp, u);
        w = vec_fma(field.im, pack->rpp, w);
        x = vec_fma(kick->tail_drift.length, u, x);
        y = vec_fma(kick->tail_drift.length, w, y);
        zeta = drift_zeta(&kick->tail_drift, pack, zeta, u, w);
        bits = add_bits(bits, x, y);
    }
    pack->u = u;
    pack->w = w;
    pack->x = x;
    pack->y = y;
    pack->zeta = zeta;
    return bits;
}

/* Runs a kick and the drift after it, which has a length of 0 if there is none. Unless TAIL is 0, it also
 * runs the next step, which is a kick of that order. Returns the bits of all the positions. */
INLINE Mask kick_block(Block *block, const Step *step, const Coefficient *terms, bool bend, int tail)
{
    const Coefficient *end = terms + step->order + 1;
    KickConstants kick;
    kick.drift = drift_of(step);
    kick.a = vec_all(step->a);
    kick.b = vec_all(step->b);
    if (tail) {
        kick.tail_drift = drift_of(step + 1);
        for (int n = 0; n <= tail; n++)
            kick.tail_terms[n] = complex_all(end[n]);
    }
    /* No registers can be spared for the constants, so this keeps them in memory. */
    __asm__ volatile("" : : "r"(&kick) : "memory");

    Mask bits = { 0 };
    for (Pack *group = block->packs, *last = block->end; group < last; group += VECTORS) {
        Complex fields[VECTORS];
        Vec u[VECTORS], w[VECTORS];
        EACH_VECTOR(v)
        fields[v] = complex_all(*terms);
        for (const Coefficient *term = terms + 1; term < end; term++) {
            EACH_VECTOR(v)
            fields[v] = horner_in_group(fields[v], group, v, complex_all(*term));
        }
        /* All the slopes come first, so that each vector's long chain in finish_kick can start at once. */
        EACH_VECTOR(v)
        {
            const Pack *pack = &group[v];
            if (bend)
                fields[v].re = vec_fma(kick.b, pack->x, vec_fnma(kick.a, pack->delta, fields[v].re));
            u[v] = vec_fnma(fields[v].re, pack->rpp, pack->u);
            w[v] = vec_fma(fields[v].im, pack->rpp, pack->w);
            VEC_FINISH_HERE(u[v]);
            VEC_FINISH_HERE(w[v]);
        }
        EACH_VECTOR(v)
        {
            bits = finish_kick(&group[v], u[v], w[v], &kick, bend, tail, bits);
            VEC_FINISH_HERE(bits);
        }
    }
    return bits;
}

/* Gives the compiler a constant for TAIL, so that each order gets straight code of its own. */
INLINE Mask kick_with_tail(Block *block, const Step *step, const Coefficient *terms, bool bend, int tail)
{
    switch (tail) {
    case 0:
        return kick_block(block, step, terms, bend, 0);
    case 1:
        return kick_block(block, step, terms, bend, 1);
    case 2:
        return kick_block(block, step, terms, bend, 2);
    case 3:
        return kick_block(block, step, terms, bend, 3);
    default:
        return kick_block(block, step, terms, bend, TAIL_ORDER);
    }
}

/* This sine is only as exact as its argument, which is all that a cavity needs. Calling sin() for each lane
 * would cost 2% of a turn. */
INLINE Vec vec_sin(Vec angle)
{
    const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
    Vec half_turns = angle * (1 / G_PI) + rounder, rest = angle - (half_turns - rounder) * G_PI;
    Vec square = rest * rest, series = vec_all(1);
    UNROLLED
    for (int n = 21; n > 1; n -= 2)
        series = vec_fma(series, square * (-1.0 / (n * (n - 1))), vec_all(1));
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

/* Returns the bits of the positions after each drift. TAIL is as for kick_block. */
static Mask run_step(Block *block, const Program *program, const Step *step, int tail)
{
    const Coefficient *terms = (const Coefficient *)program->coefficients->data;
    if (step->action == ACT_KICK)
        return kick_with_tail(block, step, terms + step->first, false, tail);
    if (step->action == ACT_BEND)
        return kick_with_tail(block, step, terms + step->first, true, tail);
    if (step->action != ACT_NOTHING)
        act(block, step);
    return step->drift ? drift_block(block, step) : (Mask){ 0 };
}

/* The order of the step after STEP if it can run as its tail, and otherwise 0. */
static int tail_of(const Step *step, const Step *end)
{
    bool kicks = step->action == ACT_KICK || step->action == ACT_BEND;
    return kicks && step + 1 < end && step[1].action == ACT_KICK && step[1].order <= TAIL_ORDER
               ? step[1].order
               : 0;
}

/* Losses are rare, so the steps first run with a single test at their end. If a particle was outside at any
 * point, they run again from a copy of the block, one at a time, to find at which drift it was lost. */
static void track_stretch(Block *block, const Program *program, const Step *first, const Step *end)
{
    Pack before[G_N_ELEMENTS(block->packs)];
    size_t size = (size_t)(block->end - block->packs) * sizeof(Pack);
    memcpy(before, block->packs, size);
    Mask bits = { 0 };
    for (const Step *step = first; step < end;) {
        int tail = tail_of(step, end);
        bits |= run_step(block, program, step, tail);
        step += tail ? 2 : 1;
    }
    if (!any_outside(bits))
        return;
    memcpy(block->packs, before, size);
    for (const Step *step = first; step < end; step++)
        if (any_outside(run_step(block, program, step, 0)) && step->drift)
            retire_lost(block, step);
}

static void track_turn(Block *block, const Program *program)
{
    const Step *steps = (const Step *)program->steps->data;
    size_t count = program->steps->len;
    for (size_t done = 0; done < count && block->alive > 0; done += STRETCH_STEPS)
        track_stretch(block, program, steps + done, steps + MIN(done + STRETCH_STEPS, count));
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
