/* The built-in lattice: a ring of FODO cells with the LHC's length, energy, mix of elements and work per
 * turn. It is made with integers and the four basic operations alone, which round alike everywhere.
 * Any change to its numbers makes scores incomparable, and needs a new name. */
#include "workloads/track/lattice.h"

#define RING_NAME "ring-1"

enum { HALF_CELLS = 420, KICKS = 19, QUADRUPOLE_SLICES = 5, BEND_SLICES = 6, CAVITIES = 8 };

static const double drift_length = 26658.8832 / (HALF_CELLS * KICKS);
static const double bend_angle = 2 * G_PI / (HALF_CELLS * BEND_SLICES);
/* Focusing and defocusing: they set the tunes to 52.31 and 50.32, and cancel most of the chromaticity. */
static const double quadrupole_k1l[] = { 0.0242595, -0.0237726 };
static const double sextupole_k2l[] = { 0.009, -0.018 };
/* Each order of field error kicks by up to this angle at this distance from the axis. The distance is
 * short, so that leaving out even the highest order shows in a particle a few millimetres out. */
static const double error_kick = 2e-8, error_radius = 6e-3;

typedef struct {
    Lattice *lattice;
    guint64 state;
} Builder;

/* Uniform in [-LIMIT, LIMIT), from the top bits of Knuth's 64-bit linear congruential generator. */
static double draw(Builder *builder, double limit)
{
    builder->state = builder->state * 6364136223846793005U + 1442695040888963407U;
    return limit * ((double)(builder->state >> 11) * 0x1p-52 - 1);
}

static void add(Builder *builder, Element element)
{
    lattice_add(builder->lattice, element, NULL);
}

static void add_drift(Builder *builder)
{
    add(builder, (Element){ DRIFT, .length = drift_length });
}

/* A pure multipole, of strength knl[ORDER] / ORDER!. */
static void add_magnet(Builder *builder, int order, double strength)
{
    Coefficient terms[HIGHEST_ORDER + 1] = { 0 };
    terms[order].re = strength;
    lattice_add(builder->lattice, (Element){ MULTIPOLE, .terms = order + 1 }, terms);
}

/* Random errors from the sextupole up to ORDER, in a bend of ANGLE or by themselves. */
static void add_errors(Builder *builder, int order, double angle)
{
    Coefficient terms[HIGHEST_ORDER + 1] = { { .re = angle } };
    double limit = error_kick / error_radius;
    for (int n = 2; n <= order; n++) {
        limit /= error_radius;
        terms[n].re = draw(builder, limit);
        terms[n].im = draw(builder, limit);
    }
    Element element = { MULTIPOLE, .terms = order + 1, .hxl = angle, .length = angle != 0 ? 7.15 : 0 };
    lattice_add(builder->lattice, element, terms);
}

static void add_corrector(Builder *builder, int order)
{
    double limit = error_kick;
    for (int n = 0; n < order; n++)
        limit /= error_radius;
    add_magnet(builder, order, draw(builder, limit));
    add_drift(builder);
}

/* One in five is off the axis, and a few are rolled. */
static void add_quadrupole(Builder *builder, int half_cell)
{
    static const int error_orders[QUADRUPOLE_SLICES] = { 14, 13, 14, 11, 14 };
    bool shifted = half_cell % 5 == 0, rolled = half_cell % 53 == 1;
    double dx = draw(builder, 3e-6);
    double dy = draw(builder, 3e-6);
    double roll = draw(builder, 2e-4);
    if (shifted)
        add(builder, (Element){ XY_SHIFT, .dx = dx, .dy = dy });
    if (rolled)
        add(builder, (Element){ S_ROTATION, .angle = roll });
    for (int slice = 0; slice < QUADRUPOLE_SLICES; slice++) {
        add_magnet(builder, 1, quadrupole_k1l[half_cell % 2] / QUADRUPOLE_SLICES);
        add_errors(builder, error_orders[slice], 0);
        add_drift(builder);
    }
    if (rolled)
        add(builder, (Element){ S_ROTATION, .angle = -roll });
    if (shifted)
        add(builder, (Element){ XY_SHIFT, .dx = -dx, .dy = -dy });
}

static void add_half_cell(Builder *builder, int half_cell)
{
    add_quadrupole(builder, half_cell);
    add_magnet(builder, 2, sextupole_k2l[half_cell % 2] / 2);
    add_drift(builder);
    add_corrector(builder, 3);
    for (int slice = 0; slice < BEND_SLICES; slice++) {
        add_errors(builder, 14, bend_angle);
        add_drift(builder);
        if (slice % 2)
            add_corrector(builder, 2);
    }
    for (int order = 2; order <= 4; order++)
        add_corrector(builder, order);
}

Lattice *lattice_generate(void)
{
    Builder builder = { lattice_new(RING_NAME), .state = 1 };
    for (int half_cell = 0; half_cell < HALF_CELLS; half_cell++)
        add_half_cell(&builder, half_cell);
    for (int i = 0; i < CAVITIES; i++)
        add(&builder, (Element){ CAVITY, .voltage = 2e6, .frequency = 400.79e6, .lag = G_PI });
    return builder.lattice;
}
