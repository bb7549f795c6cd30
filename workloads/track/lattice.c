#include "workloads/track/lattice.h"

#include <string.h>

Lattice *lattice_new(const char *name)
{
    Lattice *lattice = g_new(Lattice, 1);
    *lattice = (Lattice){
        .name = g_strdup(name),
        .beam = BEAM_LHC,
        .elements = g_array_new(FALSE, FALSE, sizeof(Element)),
        .coefficients = g_array_new(FALSE, FALSE, sizeof(Coefficient)),
    };
    return lattice;
}

void lattice_free(Lattice *lattice)
{
    if (!lattice)
        return;
    g_free(lattice->name);
    g_array_unref(lattice->elements);
    g_array_unref(lattice->coefficients);
    g_free(lattice);
}

void lattice_add(Lattice *lattice, Element element, const Coefficient *terms)
{
    while (element.terms > 0 && terms[element.terms - 1].re == 0 && terms[element.terms - 1].im == 0)
        element.terms--;
    element.first = lattice->coefficients->len;
    g_array_append_vals(lattice->coefficients, terms, element.terms);
    g_array_append_val(lattice->elements, element);
}

static void digest_numbers(GChecksum *sum, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double number = numbers[i] + 0.0; /* -0 becomes 0 */
        guint64 bits;
        memcpy(&bits, &number, sizeof bits);
        bits = GUINT64_TO_LE(bits);
        g_checksum_update(sum, (const guchar *)&bits, sizeof bits);
    }
}

char *lattice_digest(const Lattice *lattice)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < lattice->elements->len; i++) {
        const Element *e = lattice_element(lattice, i);
        const double numbers[] = { e->kind, e->terms, e->length,  e->hxl,       e->hyl, e->angle,
                                   e->dx,   e->dy,    e->voltage, e->frequency, e->lag };
        digest_numbers(sum, numbers, G_N_ELEMENTS(numbers));
        for (int n = 0; n < e->terms; n++) {
            Coefficient term = lattice_term(lattice, e, n);
            digest_numbers(sum, (const double[]){ term.re, term.im }, 2);
        }
    }
    return g_strdup(g_checksum_get_string(sum));
}
