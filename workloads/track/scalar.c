#include "workloads/track/scalar.h"

static void drift(double *at, double length, double rvv)
{
    double rpp = 1 / (1 + at[DELTA]), u = at[PX] * rpp, w = at[PY] * rpp;
    at[X] += length * u;
    at[Y] += length * w;
    at[ZETA] += length * (rvv - 1 - (u * u + w * w) / 2);
}

static void rotate(double *at, double angle)
{
    if (angle == 0)
        return;
    double c = cos(angle), s = sin(angle), x = at[X], px = at[PX];
    at[X] = c * x + s * at[Y];
    at[Y] = c * at[Y] - s * x;
    at[PX] = c * px + s * at[PY];
    at[PY] = c * at[PY] - s * px;
}

static void multipole(double *at, const Lattice *lattice, const Element *element)
{
    double x = at[X], y = at[Y];
    Coefficient field = { 0 }, dipole = lattice_term(lattice, element, 0);
    for (int n = element->terms; n-- > 0;) {
        Coefficient term = lattice_term(lattice, element, n);
        field = (Coefficient){ field.re * x - field.im * y + term.re, field.re * y + field.im * x + term.im };
    }
    at[PX] -= field.re;
    at[PY] += field.im;
    if (element->length > 0) {
        at[PX] += element->hxl * (1 + at[DELTA]) - dipole.re * element->hxl * x / element->length;
        at[PY] -= element->hyl * (1 + at[DELTA]) - dipole.im * element->hyl * y / element->length;
        at[ZETA] -= element->hxl * x - element->hyl * y;
    }
}

static void cavity(double *at, double *rvv, const Beam *beam, const Element *element)
{
    double beta0 = beam_beta0(beam), mass = beam->mass0 / beam->p0c, tau = at[ZETA] / (*rvv * beta0);
    double phase = element->lag - 2 * G_PI * element->frequency * tau / SPEED_OF_LIGHT;
    double energy = beam_energy(beam, at[DELTA]) + beam->q0 * element->voltage * sin(phase) / beam->p0c;
    double momentum = sqrt(energy * energy - mass * mass), beta = momentum / energy;
    at[DELTA] = momentum - 1;
    at[ZETA] = tau * beta;
    *rvv = beta / beta0;
}

void scalar_track(const Lattice *lattice, Particle *particle, int turns)
{
    double *at = particle->at, rvv = beam_rvv(&lattice->beam, at[DELTA]);
    for (; particle->turns < turns && !particle->lost; particle->turns += !particle->lost)
        for (int i = 0; i < (int)lattice->elements->len && !particle->lost; i++) {
            const Element *element = lattice_element(lattice, i);
            switch (element->kind) {
            case DRIFT:
                drift(at, element->length, rvv);
                if (!(fabs(at[X]) < 1 && fabs(at[Y]) < 1))
                    particle->lost = 1 + i;
                break;
            case MULTIPOLE:
                rotate(at, element->angle);
                multipole(at, lattice, element);
                rotate(at, -element->angle);
                break;
            case CAVITY:
                cavity(at, &rvv, &lattice->beam, element);
                break;
            case XY_SHIFT:
                at[X] -= element->dx;
                at[Y] -= element->dy;
                break;
            case S_ROTATION:
                rotate(at, element->angle);
                break;
            case MARKER:
                break;
            }
        }
}
