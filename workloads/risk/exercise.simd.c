/* The backward pass on the CPU: Longstaff and Schwartz's method, on the pieces of one scenario. Values are
 * kept in the money of time 0, so a step leaves those of the other paths untouched. One thread sums all
 * blocks in order, which is why the number of threads cannot change a result. */
#include "workloads/risk/cpu.h"
#include "workloads/risk/maths.h"

typedef struct {
    Vec x, g, w;
} State;

static const uint8_t *piece_paths(Piece piece)
{
    return (const uint8_t *)piece.at + sizeof(Piece);
}

static const State *piece_states(Piece piece)
{
    return (const State *)((const char *)piece.at + piece_head(piece.count, sizeof(Vec)));
}

/* Pieces are too short and scattered for the processor to see them coming. Asking for a whole one at once
 * would stall it, so the requests are spread over the work on an earlier piece. */
typedef struct {
    const char *line, *end;
} Fetch;

INLINE Fetch fetch_start(Piece piece)
{
    return (Fetch){ piece.at, (const char *)(piece_states(piece) + (piece.count + LANES - 1) / LANES) };
}

INLINE void fetch_more(Fetch *fetch)
{
    __builtin_prefetch(fetch->line, 0, 2);
    fetch->line += fetch->line < fetch->end ? LINE : 0;
}

INLINE void fetch_rest(Fetch *fetch)
{
    while (fetch->line < fetch->end)
        fetch_more(fetch);
}

#define ADD(sum, a, b) (s[sum] = vec_fma(a, b, s[sum]))

/* In two loops, since there are more sums than registers. */
INLINE void add_piece(Piece piece, Piece ahead, const double *values, Vec *restrict s)
{
    const State *states = piece_states(piece);
    size_t vectors = (piece.count + LANES - 1) / LANES;
    Fetch fetch = fetch_start(ahead);
    for (size_t i = 0; i < vectors; i++) {
        fetch_more(&fetch);
        Vec x = states[i].x, g = states[i].g, xx = x * x, xg = x * g;
        s[SUM_X] += x;
        s[SUM_XX] += xx;
        s[SUM_G] += g;
        s[SUM_XG] += xg;
        ADD(SUM_XXX, xx, x);
        ADD(SUM_XXXX, xx, xx);
        ADD(SUM_XXG, xx, g);
        ADD(SUM_XXXG, xx, xg);
        ADD(SUM_GG, g, g);
        ADD(SUM_XGG, xg, g);
        ADD(SUM_XXGG, xg, xg);
    }
    for (size_t i = 0; i < vectors; i++) {
        fetch_more(&fetch);
        Vec x = states[i].x, g = states[i].g, w = states[i].w;
        Vec y = vec_first(vec_gather(values, piece_paths(piece) + i * LANES), piece.count - i * LANES);
        Vec xw = x * w, xy = x * y;
        s[SUM_W] += w;
        s[SUM_XW] += xw;
        s[SUM_Y] += y;
        s[SUM_XY] += xy;
        ADD(SUM_XXW, xw, x);
        ADD(SUM_GW, g, w);
        ADD(SUM_XGW, xw, g);
        ADD(SUM_WW, w, w);
        ADD(SUM_XXY, xy, x);
        ADD(SUM_GY, g, y);
        ADD(SUM_XGY, xy, g);
        ADD(SUM_WY, w, y);
    }
    fetch_rest(&fetch);
}

/* Returns false if too few paths are in the money. */
static bool fit(const Piece *pieces, size_t blocks, const double *values, double *coefficients)
{
    Vec lanes[SUM_1] = { 0 };
    double sums[SUMS];
    size_t count = 0;
    for (size_t b = 0; b < blocks; b++) {
        add_piece(pieces[b], pieces[MIN(b + 2, blocks - 1)], values + b * BLOCK, lanes);
        count += pieces[b].count;
    }
    if (count < FEWEST_TO_FIT)
        return false;
    for (int i = 0; i < SUM_1; i++)
        sums[i] = vec_sum(lanes[i]);
    sums[SUM_1] = (double)count;
    fit_holding_value(sums, coefficients);
    return true;
}

/* Exercises wherever gain * x + pull * g beats the value of holding on, which has coefficients C. */
static void decide(Piece piece, double gain, double pull, const double *c, double *values)
{
    const State *states = piece_states(piece);
    Vec payoffs[BLOCK / LANES];
    for (size_t first = 0; first < piece.count; first += 64) {
        size_t count = MIN(64, piece.count - first);
        uint64_t chosen = 0;
        for (size_t i = 0; i * LANES < count; i++) {
            State at = states[first / LANES + i];
            Vec slope = vec_fma(at.g, vec_all(c[4]), vec_fma(at.x, vec_all(c[2]), vec_all(c[1])));
            Vec level = vec_fma(at.w, vec_all(c[5]), vec_fma(at.g, vec_all(c[3]), vec_all(c[0])));
            payoffs[i] = vec_fma(at.x, vec_all(gain), at.g * pull);
            chosen |= (uint64_t)vec_above(payoffs[i], vec_fma(at.x, slope, level)) << i * LANES;
        }
        for (chosen &= UINT64_MAX >> (64 - count); chosen; chosen &= chosen - 1) {
            int k = __builtin_ctzll(chosen);
            values[piece_paths(piece)[first + k]] = ((double *)payoffs)[k];
        }
    }
}

static double total(const double *values, size_t blocks, double *squares)
{
    Vec sum = { 0 }, square_sum = { 0 };
    for (const Vec *v = (const Vec *)values; v < (const Vec *)(values + blocks * BLOCK); v++) {
        sum += *v;
        square_sum = vec_fma(*v, *v, square_sum);
    }
    *squares = vec_sum(square_sum);
    return vec_sum(sum);
}

static Valuation exercise(const Batch *batch, int scenario, Piece *pieces, Bench *bench)
{
    RiskSize size = batch->problem->size;
    size_t blocks = blocks_of(size);
    double *values = memset(bench->scratch, 0, exercise_scratch(size));
    double european = 0, squares;
    for (long step = size.steps; step >= 1; step--) {
        double discount = exp(-batch->terms[scenario].step_rate * (double)step);
        double coefficients[BASIS] = { 0 }; /* at maturity, holding on is worth nothing */
        bool open = step == size.steps || fit(pieces, blocks, values, coefficients);
        for (size_t b = 0; b < blocks; b++) {
            if (open)
                decide(pieces[b], discount * batch->gain, discount * batch->pull, coefficients,
                       values + b * BLOCK);
            pieces[b] = *(const Piece *)pieces[b].at;
        }
        if (step == size.steps)
            european = total(values, blocks, &squares);
    }
    double sum = total(values, blocks, &squares);
    return batch_valuation(batch, (Totals){ sum, squares, european });
}

const ExerciseKernel SIMD_NAME(risk_exercise) = { exercise };
