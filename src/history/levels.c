/* The series is first cut wherever it might have changed. Then the weakest cut is taken away, again and
 * again, until every one that is left is beyond doubt. Last, a slope takes the place of steps that it
 * explains as well. */
#include "history/levels.h"

#include "judge/stats.h"

#include <math.h>

/* the squared error that a trial cut must remove, in squared median moves between neighbours */
#define CUT_GAIN 40.0
#define LEAST_NOISES 2.0 /* a change is at least this many times the noise */
#define LOCATION_95 7.35 /* the likelihood ratio that bounds a change's place: -2 log(1 - sqrt(0.95)) */
#define NOISIER 1.5
#define STEP_COST 6.0  /* how much better than a slope a step must fit, in variances */
#define SLOPE_COST 2.0 /* how much better than one step a slope must fit */
enum { SHORTEST_SLOPE = 8, SLOPE_GRID = 8, SHORTEST_WINDOW = 16 };

typedef struct {
    const double *values;
    guint count;
    Sensitivity sensitivity;
    GArray *cuts; /* of guint: 0, where each later level starts, and COUNT */
    double *fitted;
    Noise noise;
} Search;

#define CUT(search, i) g_array_index((search)->cuts, guint, i)

static double noise_floor(const Search *search)
{
    return search->sensitivity.least / 20;
}

/* The long-run variance: N times the variance of the mean of N correlated values, for a large N. */
static double long_run_variance(Noise noise)
{
    return noise.deviation * noise.deviation * (1 + noise.correlation) / (1 - noise.correlation);
}

static double median_of_five(const double *x)
{
    double low = MAX(MIN(x[0], x[1]), MIN(x[2], x[3])), high = MIN(MAX(x[0], x[1]), MAX(x[2], x[3]));
    return MAX(MIN(low, high), MIN(MAX(low, high), x[4]));
}

/* Fills SUMS with the running totals of the values, with outliers pulled in. Returns the usual move from one
 * value to the next, which a change of level hardly affects. */
static double sum_cleaned(const Search *search, double *sums)
{
    const double *x = search->values;
    guint count = search->count;
    for (guint i = 1; i < count; i++)
        sums[i - 1] = fabs(x[i] - x[i - 1]);
    double move = fmax(noise_floor(search), values_quantile(sums, count - 1, 0.5));
    sums[0] = 0;
    for (guint i = 0; i < count; i++) {
        double near = median_of_five(x + MIN(MAX(i, 2) - 2, count - 5));
        sums[i + 1] = sums[i] + CLAMP(x[i], near - 3 * move, near + 3 * move) - x[0];
    }
    return move;
}

/* A brief level in the middle hardly moves the means on either side of any one cut, so windows of every
 * size are tried. Returns 0 if no cut explains more than BEST. */
static guint best_cut(const Search *search, const double *sums, guint from, guint to, double best)
{
    guint found = 0;
    for (guint width = to - from; width == to - from || width >= SHORTEST_WINDOW; width /= 2)
        for (guint offset = from; offset + width / 2 < to; offset += width / 2) {
            guint start = MIN(offset, to - width), end = start + width;
            for (guint at = start + SHORTEST_LEVEL; at + SHORTEST_LEVEL <= end; at++) {
                double left = at - start, right = end - at,
                       gap = (sums[end] - sums[at]) / right - (sums[at] - sums[start]) / left,
                       gain = gap * gap * left * right / width;
                if (gain > best && fabs(gap) > search->sensitivity.least / 2) {
                    best = gain;
                    found = at;
                }
            }
        }
    return found;
}

static void add_trial_cuts(Search *search)
{
    g_autofree double *sums = g_new(double, search->count + 1);
    double move = sum_cleaned(search, sums);
    for (guint i = 1; i < search->cuts->len;) {
        guint from = CUT(search, i - 1), to = CUT(search, i),
              at = to - from < 2 * SHORTEST_LEVEL ? 0
                                                  : best_cut(search, sums, from, to, CUT_GAIN * move * move);
        if (at)
            g_array_insert_val(search->cuts, i, at);
        else
            i++;
    }
}

/* Sets the level that ends at the cut I to the median of its values. */
static void fit_level(Search *search, guint i)
{
    guint from = CUT(search, i - 1), to = CUT(search, i);
    double level = values_median(search->values + from, to - from);
    for (guint k = from; k < to; k++)
        search->fitted[k] = level;
}

static Noise noise_around(const Search *search, const double *fitted, guint parameters)
{
    return noise_among(noise_measure(search->values, fitted, search->count, parameters, noise_floor(search)),
                       search->sensitivity.peers);
}

static void measure(Search *search)
{
    search->noise = noise_around(search, search->fitted, search->cuts->len - 1);
}

static double clipped(const Search *search, guint i)
{
    double level = search->fitted[i];
    return CLAMP(search->values[i], level - search->noise.clip, level + search->noise.clip);
}

static double clipped_mean(const Search *search, guint from, guint to)
{
    double sum = 0;
    for (guint i = from; i < to; i++)
        sum += clipped(search, i);
    return sum / (to - from);
}

/* Finds the best place for the cut I between the levels on its two sides, and the places nearly as good. */
static Shift locate(const Search *search, guint i)
{
    guint at = CUT(search, i);
    Shift shift = { .first = at,
                    .from = CUT(search, i - 1),
                    .to = CUT(search, i + 1),
                    .before = search->fitted[at - 1],
                    .after = search->fitted[at] };
    double gap = shift.after - shift.before, middle = shift.before + gap / 2,
           reach = fabs(gap) / 2 + search->noise.deviation;
    g_autofree double *costs = g_new0(double, shift.to - shift.from + 1);
    for (guint k = shift.from; k < shift.to; k++)
        costs[k - shift.from + 1] =
            costs[k - shift.from] + 2 * gap * CLAMP(search->values[k] - middle, -reach, reach);
    for (guint k = shift.from + SHORTEST_LEVEL; k + SHORTEST_LEVEL <= shift.to; k++)
        if (costs[k - shift.from] < costs[shift.first - shift.from])
            shift.first = k;
    shift.last = shift.earliest = shift.latest = shift.first;
    double bound = costs[shift.first - shift.from] + LOCATION_95 * long_run_variance(search->noise);
    for (guint k = shift.from + 1; k < shift.to; k++)
        if (costs[k - shift.from] <= bound) {
            shift.earliest = MIN(shift.earliest, k);
            shift.latest = MAX(shift.latest, k);
        }
    return shift;
}

static void settle_cut(Search *search, guint i)
{
    if (i == 0 || i + 1 >= search->cuts->len)
        return;
    CUT(search, i) = locate(search, i).first;
    fit_level(search, i);
    fit_level(search, i + 1);
}

/* A lower bound on the chance that an outlier is followed by another. It grows with the noise, because a
 * noisy figure comes from a shared machine, whose other load comes in bursts. */
static double least_burst_chance(const Search *search, guint from, guint to)
{
    const bool *marked = search->sensitivity.marked;
    if (marked && (marked[from] || (to < search->count && marked[to])))
        return 0.2; /* a burst would hardly begin or end just where the conditions changed */
    return CLAMP(0.15 * search->noise.deviation / search->sensitivity.least, 0.2, 0.55);
}

/* Outliers come in bursts, and a burst looks like a level. This is the evidence, as minus the logarithm of a
 * chance, that the values from FROM up to TO, which lie GAP from the level OTHER, are more than a burst. The
 * rest of the series says how often a value that is half so far off is followed by another. */
static double evidence_against_burst(const Search *search, guint from, guint to, double other, double gap)
{
    guint moved = 0, outliers = 0, followed = 0;
    bool was_outlier = false;
    for (guint i = 0; i < search->count; i++) {
        bool inside = i >= from && i < to,
             is_outlier = !inside && (search->values[i] - search->fitted[i]) / gap > 0.5;
        moved += inside && (search->values[i] - other) / gap > 0.5;
        followed += was_outlier && is_outlier;
        outliers += was_outlier = is_outlier;
    }
    double length = to - from, share = moved / length,
           chance = fmax(least_burst_chance(search, from, to),
                         fmax(outliers / (search->count - length), (followed + 0.2) / (outliers + 2)));
    chance = fmax(chance, search->sensitivity.peers.repeats / (search->sensitivity.peers.outliers + 2));
    if (share <= chance)
        return 0;
    return length *
           (share * log(share / chance) + (share < 1 ? (1 - share) * log((1 - share) / (1 - chance)) : 0));
}

static double least_change(const Search *search, Noise noise)
{
    return fmax(search->sensitivity.least, LEAST_NOISES * noise.deviation);
}

/* The allowed chance is divided among the places where a change could be. Neighbouring places give much the
 * same test, so they count as only 2 log(count) places. */
static double critical_value(const Search *search, Noise noise)
{
    return student_quantile(search->sensitivity.chance / (2 * log(search->count)), (size_t)noise.freedom);
}

/* Other load makes values both worse and more scattered, so a level that is far noisier than the series is
 * tested against its own noise. */
static Noise noise_beside(const Search *search, guint from, guint to)
{
    Noise noise = search->noise;
    double own = noise_scale(search->values + from, search->fitted + from, to - from, 1);
    if (own > NOISIER * noise.deviation) {
        noise.deviation = own;
        noise.freedom = fmin(noise.freedom, to - from);
    }
    return noise;
}

/* The smallest margin by which the step at the cut I passes its tests, as a ratio. It passes them all if this
 * is at least 1. */
static double strength_of_step(const Search *search, guint i)
{
    guint from = CUT(search, i - 1), at = CUT(search, i), to = CUT(search, i + 1);
    double before = search->fitted[at - 1], after = search->fitted[at], gap = after - before;
    if (gap == 0)
        return 0;
    bool later = to - at <= at - from, at_an_end = later ? to == search->count : from == 0;
    Noise noise = later ? noise_beside(search, at, to) : noise_beside(search, from, at);
    double of_means = fabs(clipped_mean(search, at, to) - clipped_mean(search, from, at)),
           error = noise_of_step(noise, at - from, to - at);
    double evidence = later ? evidence_against_burst(search, at, to, before, gap)
                            : evidence_against_burst(search, from, at, after, -gap),
           needed = log((at_an_end ? 2.0 : search->count) / search->sensitivity.chance);
    return fmin(fmin(fmin(of_means, fabs(gap)) / (critical_value(search, noise) * error), evidence / needed),
                fabs(gap) / least_change(search, noise));
}

static void remove_weak_cuts(Search *search)
{
    for (measure(search); search->cuts->len > 2; measure(search)) {
        double least = 1;
        guint weakest = 0;
        for (guint i = 1; i + 1 < search->cuts->len; i++) {
            double strength = strength_of_step(search, i);
            if (strength < least) {
                least = strength;
                weakest = i;
            }
        }
        if (!weakest)
            return;
        g_array_remove_index(search->cuts, weakest);
        fit_level(search, weakest);
        settle_cut(search, weakest - 1);
        settle_cut(search, weakest);
    }
}

/* A level, a straight slope, and another level; either level may be empty. */
typedef struct {
    Shift shift;
    double spread;  /* the sum of squares of its shape, by which the error of its size shrinks */
    double squares; /* of what it leaves unexplained */
} Slope;

/* How much of SHIFT has happened by the value I. */
static double progress(const Shift *shift, guint i)
{
    return i < shift->first   ? 0
           : i >= shift->last ? 1
                              : (i - shift->first + 1.0) / (shift->last - shift->first + 1);
}

static Slope fit_slope(const double *values, Shift shift)
{
    double n = shift.to - shift.from, sx = 0, sy = 0, xx = 0, xy = 0, yy = 0, origin = values[shift.from];
    for (guint i = shift.from; i < shift.to; i++) {
        double x = progress(&shift, i), y = values[i] - origin;
        sx += x;
        sy += y;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    double spread = xx - sx * sx / n, size = (xy - sx * sy / n) / spread;
    shift.before = origin + (sy - size * sx) / n;
    shift.after = shift.before + size;
    return (Slope){ shift, spread, yy - sy * sy / n - size * size * spread };
}

static Slope best_slope(const double *values, guint from, guint to)
{
    Slope best = { .squares = INFINITY };
    guint reach = to - from - 1;
    for (guint start = 0; start < SLOPE_GRID; start++)
        for (guint end = start + 1; end <= SLOPE_GRID; end++) {
            Shift shift = { true, from + reach * start / SLOPE_GRID + 1, from + reach * end / SLOPE_GRID,
                            .from = from, .to = to };
            if (shift.last + 1 < shift.first + SHORTEST_SLOPE)
                continue;
            Slope slope = fit_slope(values, shift);
            best = slope.squares < best.squares ? slope : best;
        }
    best.shift.earliest = best.shift.first;
    best.shift.latest = best.shift.last;
    return best;
}

/* Replaces the levels between the cuts FIRST and LAST with one slope, if the slope is significant and fits
 * about as well. The slope is then appended to SLOPES. */
static bool try_slope(Search *search, guint first, guint last, GArray *slopes)
{
    guint from = CUT(search, first), to = CUT(search, last), steps = last - first - 1;
    g_autofree double *cleaned = g_new(double, search->count), *fitted = g_new(double, search->count);
    double squares = 0;
    for (guint i = 0; i < search->count; i++) {
        cleaned[i] = clipped(search, i);
        fitted[i] = search->fitted[i];
    }
    for (guint level = first; level < last; level++) {
        double mean = clipped_mean(search, CUT(search, level), CUT(search, level + 1));
        for (guint i = CUT(search, level); i < CUT(search, level + 1); i++)
            squares += (cleaned[i] - mean) * (cleaned[i] - mean);
    }
    Slope slope = best_slope(cleaned, from, to);
    double size = slope.shift.after - slope.shift.before;
    if (fabs(size) < search->sensitivity.least ||
        (steps &&
         slope.squares + long_run_variance(search->noise) * (SLOPE_COST - STEP_COST * (steps - 1)) > squares))
        return false;
    for (guint i = from; i < to; i++)
        fitted[i] = slope.shift.before + size * progress(&slope.shift, i);
    Noise noise = noise_around(search, fitted, search->cuts->len - steps + slopes->len);
    if (fabs(size) < least_change(search, noise) ||
        fabs(size) < critical_value(search, noise) * sqrt(long_run_variance(noise) / slope.spread))
        return false;
    for (guint i = from; i < to; i++)
        search->fitted[i] = fitted[i];
    g_array_remove_range(search->cuts, first + 1, steps);
    g_array_append_val(slopes, slope.shift);
    search->noise = noise;
    return true;
}

static bool rises_at(const Search *search, guint i)
{
    return search->fitted[CUT(search, i)] > search->fitted[CUT(search, i) - 1];
}

/* Starting from each level, this first tries to replace the longest series of steps that all go the same
 * way. */
static void find_slopes(Search *search, GArray *slopes)
{
    for (guint first = 0; first + 1 < search->cuts->len; first++) {
        guint last = first + 1;
        while (last + 1 < search->cuts->len && rises_at(search, last) == rises_at(search, first + 1))
            last++;
        while (last > first && !try_slope(search, first, last, slopes))
            last--;
    }
}

static int compare_shifts(const void *a, const void *b)
{
    return (int)((const Shift *)a)->first - (int)((const Shift *)b)->first;
}

/* Where a slope has taken the place of a level, the step at its end may have gone with it. */
static void add_steps(const Search *search, GArray *shifts)
{
    Noise noise = search->noise;
    double least = fmax(least_change(search, noise), shifts->len ? 3 * noise.deviation : 0);
    for (guint i = 1; i + 1 < search->cuts->len; i++) {
        Shift shift = locate(search, i);
        shift.first = shift.last = CUT(search, i);
        shift.earliest = MIN(shift.earliest, shift.first);
        shift.latest = MAX(shift.latest, shift.first);
        bool beside_slope =
            search->fitted[shift.from] != shift.before || search->fitted[shift.to - 1] != shift.after;
        if (!beside_slope || fabs(shift.after - shift.before) >= least)
            g_array_append_val(shifts, shift);
    }
    g_array_sort(shifts, compare_shifts);
}

/* POOL owns the arrays of the Search that is returned. */
static Search find_steps(const double *values, guint count, Sensitivity sensitivity, Pool *pool)
{
    Search search = { values, count, sensitivity, pool_values(pool, sizeof(guint)),
                      pool_alloc(pool, count * sizeof(double)) };
    const GArray *cuts = g_array_append_vals(search.cuts, (guint[]){ 0, count }, 2);
    if (count >= 2 * SHORTEST_LEVEL)
        add_trial_cuts(&search);
    for (guint i = 1; i < cuts->len; i++)
        fit_level(&search, i);
    if (cuts->len > 2)
        measure(&search);
    for (guint i = 1; i + 1 < cuts->len; i++)
        settle_cut(&search, i);
    remove_weak_cuts(&search);
    return search;
}

static Levels levels_of(const Search *search, GArray *shifts)
{
    return (Levels){ shifts, search->fitted,
                     noise_measure(search->values, search->fitted, search->count, shifts->len + 1,
                                   noise_floor(search)) };
}

/* The typical change from one value to the next. It is measured over short distances, so that few of them
 * include a step. */
static double usual_rate(const double *values, guint count)
{
    guint reach = MAX(2, count / 8);
    g_autofree double *changes = g_new(double, count);
    for (guint i = reach; i < count; i++)
        changes[i - reach] = values[i] - values[i - reach];
    return values_quantile(changes, count - reach, 0.5) / reach;
}

/* When a slope continues through steps, each hides the other. So this subtracts the slope, looks for steps in
 * what is left, and adds the slope back. The result has no shifts unless there are both a slope and steps. */
static Levels find_steps_on_slope(const double *values, guint count, Sensitivity sensitivity, Pool *pool)
{
    double rate = count < 2 * SHORTEST_SLOPE ? 0 : usual_rate(values, count);
    if (fabs(rate) * (count - 1) < sensitivity.least)
        return (Levels){ 0 };
    double *level = pool_alloc(pool, count * sizeof *level), spread = 0, product = 0;
    for (guint i = 0; i < count; i++)
        level[i] = values[i] - rate * i;
    Search search = find_steps(level, count, sensitivity, pool);
    for (guint cut = 1; cut < search.cuts->len; cut++)
        for (guint i = CUT(&search, cut - 1); i < CUT(&search, cut); i++) {
            double place = i - (CUT(&search, cut - 1) + CUT(&search, cut) - 1) / 2.0;
            spread += place * place;
            product += place * (clipped(&search, i) - search.fitted[i]);
        }
    rate += product / spread;
    if (search.cuts->len == 2 || fabs(rate) * (count - 1) < least_change(&search, search.noise) ||
        fabs(rate) < critical_value(&search, search.noise) * sqrt(long_run_variance(search.noise) / spread))
        return (Levels){ 0 };
    for (guint i = 0; i < count; i++)
        level[i] = values[i] - rate * i;
    for (guint cut = 1; cut < search.cuts->len; cut++)
        fit_level(&search, cut);
    GArray *shifts = pool_values(pool, sizeof(Shift));
    add_steps(&search, shifts);
    for (guint i = 0; i < shifts->len; i++) {
        Shift *step = &g_array_index(shifts, Shift, i);
        step->before += rate * step->first;
        step->after += rate * step->first;
    }
    Shift slope = {
        true, 1, count - 1, 1, count - 1, 0, count, search.fitted[0], search.fitted[0] + rate * (count - 1)
    };
    Levels levels = levels_of(&search, g_array_prepend_val(shifts, slope));
    for (guint i = 0; i < count; i++)
        levels.fitted[i] += rate * i;
    return levels;
}

/* A cost for choosing between two fits, of which the lower is better. Correlated values count as about a
 * third as many independent ones. */
static double cost_of(const Levels *levels, guint count)
{
    return count / 3.0 * 2 * log(levels->noise.deviation) + STEP_COST * levels->shifts->len;
}

Levels levels_find(const double *values, guint count, Sensitivity sensitivity, Pool *pool)
{
    Search search = find_steps(values, count, sensitivity, pool);
    GArray *shifts = pool_values(pool, sizeof(Shift));
    find_slopes(&search, shifts);
    add_steps(&search, shifts);
    Levels plain = levels_of(&search, shifts),
           sloping = find_steps_on_slope(values, count, sensitivity, pool);
    return sloping.shifts && cost_of(&sloping, count) < cost_of(&plain, count) ? sloping : plain;
}

bool levels_confirm(const Levels *levels, const double *values, const Shift *shift, guint from, guint to)
{
    from = MAX(from, shift->from);
    to = MIN(to, shift->to);
    guint middle = shift->gradual ? (from + to) / 2 : shift->first;
    if (middle < from + SHORTEST_LEVEL || middle + SHORTEST_LEVEL > to)
        return false;
    double expected = values_step(levels->fitted, from, middle, to),
           seen = values_step(values, from, middle, to);
    return seen / expected > 0.5 && fabs(seen) > 3 * noise_of_step(levels->noise, middle - from, to - middle);
}
