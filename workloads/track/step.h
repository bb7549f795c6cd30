/* One step of a compiled lattice: an action, then perhaps a drift. The device kernel includes this too,
 * so it is written in what C, OpenCL C and CUDA have in common. */
#ifndef TRACK_STEP_H
#define TRACK_STEP_H

enum {
    ACT_NOTHING,
    ACT_KICK,   /* the polynomial alone */
    ACT_BEND,   /* the polynomial, then px += a delta - b x and zeta -= a x */
    ACT_BEND_Y, /* py += a delta - b y and zeta -= a y */
    ACT_CAVITY, /* the energy, in units of p0c, gains a sin(b - c tau) */
    ACT_SHIFT,  /* by a and b */
    ACT_ROTATE, /* a is the cosine, b the sine */
};

typedef struct {
    int action;
    int order, first; /* the polynomial has order + 1 coefficients from FIRST on, the highest leading */
    int drift;        /* 0 for none, or what Particle.lost becomes for a particle that it takes outside */
    double length;    /* of the drift */
    double a, b, c;
} Step;

#endif
