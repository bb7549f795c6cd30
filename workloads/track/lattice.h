/* A ring of thin elements, one for each entry of its file and in the same order. */
#pragma once

#include "base/error.h"
#include "workloads/track/beam.h"
#include "workloads/track/layout.h"

enum { LATTICE_MOST_ELEMENTS = 500000 };

typedef enum { MARKER, DRIFT, MULTIPOLE, CAVITY, XY_SHIFT, S_ROTATION } ElementKind;

typedef struct {
    ElementKind kind;
    int terms;                      /* of a multipole's polynomial; the last is not zero */
    size_t first;                   /* its constant term, in Lattice.coefficients */
    double length;                  /* drift, multipole */
    double hxl, hyl;                /* multipole */
    double angle;                   /* rotation, or a multipole's roll; radians */
    double dx, dy;                  /* shift */
    double voltage, frequency, lag; /* cavity; the lag in radians */
} Element;

typedef struct {
    char *name;
    Beam beam;
    GArray *elements;     /* of Element */
    GArray *coefficients; /* of Coefficient: (knl[n] + i ksl[n]) / n! */
} Lattice;

Lattice *lattice_new(const char *name);
void lattice_free(Lattice *lattice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lattice, lattice_free)

/* Appends ELEMENT. For a multipole, TERMS has element.terms coefficients, which may end in zeros. */
void lattice_add(Lattice *lattice, Element element, const Coefficient *terms);

static inline const Element *lattice_element(const Lattice *lattice, size_t index)
{
    return &g_array_index(lattice->elements, Element, index);
}

/* Zero past the last one. */
static inline Coefficient lattice_term(const Lattice *lattice, const Element *element, int n)
{
    return n < element->terms ? g_array_index(lattice->coefficients, Coefficient, element->first + n)
                              : (Coefficient){ 0 };
}

/* SHA-256 of the elements' numbers, so that it does not depend on how a file spells or packs them. */
char *lattice_digest(const Lattice *lattice);

/* The built-in ring (ring.c), the same to the last bit on every machine. */
Lattice *lattice_generate(void);
