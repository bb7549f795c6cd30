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

static Piece piece_before(Piece piece)
{
    return *(const Piece *)piece.at;
}

/* Pieces are too short and scattered for the processor to prefetch them by itself. Asking for a whole piece
 * at once would stall it, so the requests are spread evenly over the three loops that work on an earlier one.
 */
typedef struct {
    const char *next, *end;
} Fetch;

INLINE Fetch fetch_start(Piece piece)
{
    return (Fetch){ piece.at, (const char *)piece.at + piece_size(piece.count, sizeof(Vec)) };
}

INLINE void fetch_more(Fetch *fetch)
{
    __builtin_prefetch(fetch->next);
    fetch->next += sizeof(State) / 3;
}

INLINE void fetch_rest(Fetch *fetch)
{
    for (; fetch->next < fetch->end + LINE; fetch->next += LINE)
        __builtin_prefetch(fetch->next);
}

#define ADD(sum, a, b) (s[sum] = vec_fma(a, b, s[sum]))

/* Adds the products of PIECE to the sums S. It takes two loops, since there are more sums than registers. */
INLINE void add_piece(Piece piece, Fetch *fetch, const double *values, Vec *restrict s)
{
    const State *states = piece_states(piece);
    size_t vectors = (piece.count + LANES - 1) / LANES;
    for (size_t i = 0; i < vectors; i++) {
        fetch_more(fetch);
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
        fetch_more(fetch);
        Vec w = states[i].w, xw = states[i].x * w;
        s[SUM_W] += w;
        s[SUM_XW] += xw;
        ADD(SUM_XXW, xw, states[i].x);
        ADD(SUM_GW, states[i].g, w);
        ADD(SUM_XGW, xw, states[i].g);
        ADD(SUM_WW, w, w);
        Vec y = vec_first(vec_gather(values, piece_paths(piece) + i * LANES), piece.count - i * LANES);
        Vec xy = states[i].x * y;
        s[SUM_Y] += y;
        s[SUM_XY] += xy;
        ADD(SUM_XXY, xy, states[i].x);
        ADD(SUM_GY, states[i].g, y);
        ADD(SUM_XGY, xy, states[i].g);
        ADD(SUM_WY, states[i].w, y);
    }
}

/* Fits the value of holding on to the sums over COUNT paths. Returns false if those are too few. */
static bool fit(const Vec *lanes, size_t count, double *coefficients)
{
    double sums[SUMS];
    if (count < FEWEST_TO_FIT)
        return false;
    for (int i = 0; i < SUM_1; i++)
        sums[i] = vec_sum(lanes[i]);
    sums[SUM_1] = (double)count;
    fit_holding_value(sums, coefficients);
    return true;
}

/* Exercises wherever gain * x + pull * g beats the value of holding on, which has coefficients C. */
INLINE void decide(Piece piece, Fetch *fetch, double gain, double pull, const double *c, double *values)
{
    const State *states = piece_states(piece);
    Vec payoffs[BLOCK / LANES];
    for (size_t first = 0; first < piece.count; first += 64) {
        size_t count = MIN(64, piece.count - first);
        uint64_t chosen = 0;
        for (size_t i = 0; i * LANES < count; i++) {
            fetch_more(fetch);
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

static Valuation exercise(const Batch *batch, int scenario, Piece *pieces, Workspace *workspace)
{
    RiskSize size = batch->problem->size;
    size_t blocks = blocks_of(size);
    double *values = memset(workspace->scratch, 0, exercise_scratch(size));
    double european = 0, squares;
    double coefficients[BASIS] = { 0 }; /* at maturity, holding on is worth nothing */
    bool may_exercise = true;
    for (long step = size.steps; step >= 1; step--) {
        double discount = exp(-batch->terms[scenario].step_rate * (double)step);
        Vec sums[SUM_1] = { 0 };
        size_t count = 0;
        /* Each block is decided and then summed for the step before, while its values are in the cache. */
        for (size_t b = 0; b < blocks; b++) {
            /* The last blocks look ahead to the first ones, which are already a step further back. */
            Piece ahead = pieces[b + 2 < blocks ? b + 2 : (b + 2) % blocks];
            Fetch fetch = fetch_start(step > 2 ? piece_before(ahead) : pieces[b]);
            if (may_exercise)
                decide(pieces[b], &fetch, discount * batch->gain, discount * batch->pull, coefficients,
                       values + b * BLOCK);
            if (step == 1)
                continue;
            pieces[b] = piece_before(pieces[b]);
            add_piece(pieces[b], &fetch, values + b * BLOCK, sums);
            count += pieces[b].count;
            fetch_rest(&fetch);
        }
        may_exercise = fit(sums, count, coefficients);
        if (step == size.steps)
            european = total(values, blocks, &squares);
    }
    double sum = total(values, blocks, &squares);
    return batch_valuation(batch, (Totals){ sum, squares, european });
}

const ExerciseKernel SIMD_NAME(risk_exercise) = { exercise };
