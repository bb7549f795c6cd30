#include "workloads/track/program.h"

/* The sum of the multipoles since the last other element. They commute, as none moves a particle. */
typedef struct {
    Coefficient terms[HIGHEST_ORDER + 1];
    int count;
    Step horizontal, vertical; /* their curvature, in a and b */
} Kick;

typedef struct {
    Program *program;
    Kick kick;
    bool inside; /* nothing has moved a particle since the last test for loss */
} Compiler;

static void emit(Compiler *compiler, Step step)
{
    step.first = (int)compiler->program->coefficients->len;
    g_array_append_val(compiler->program->steps, step);
}

static void flush_kick(Compiler *compiler)
{
    Kick *kick = &compiler->kick;
    if (kick->count == 0)
        return;
    if (kick->vertical.a != 0 || kick->vertical.b != 0)
        emit(compiler, (Step){ ACT_BEND_Y, .a = kick->vertical.a, .b = kick->vertical.b });
    Step step = kick->horizontal;
    step.action = step.a != 0 || step.b != 0 ? ACT_BEND : ACT_KICK;
    step.order = kick->count - 1;
    emit(compiler, step);
    for (int n = kick->count; n-- > 0;) {
        double scale = pow(PER_METRE, -n);
        Coefficient term = { kick->terms[n].re * scale, kick->terms[n].im * scale };
        g_array_append_val(compiler->program->coefficients, term);
    }
    *kick = (Kick){ 0 };
}

static void add_action(Compiler *compiler, Step step)
{
    flush_kick(compiler);
    emit(compiler, step);
    compiler->inside = false;
}

static void add_rotation(Compiler *compiler, double angle)
{
    if (angle != 0)
        add_action(compiler, (Step){ ACT_ROTATE, .a = cos(angle), .b = sin(angle) });
}

static void add_multipole(Compiler *compiler, const Lattice *lattice, const Element *element)
{
    bool curved = element->length > 0 && (element->hxl != 0 || element->hyl != 0);
    if (element->terms == 0 && !curved)
        return;
    add_rotation(compiler, element->angle);
    Kick *kick = &compiler->kick;
    kick->count = MAX(kick->count, MAX(element->terms, 1));
    for (int n = 0; n < element->terms; n++) {
        kick->terms[n].re += lattice_term(lattice, element, n).re;
        kick->terms[n].im += lattice_term(lattice, element, n).im;
    }
    if (curved) {
        Coefficient dipole = lattice_term(lattice, element, 0);
        kick->terms[0].re -= element->hxl;
        kick->terms[0].im -= element->hyl;
        kick->horizontal.a += element->hxl;
        kick->horizontal.b += dipole.re * element->hxl / element->length / PER_METRE;
        kick->vertical.a -= element->hyl;
        kick->vertical.b -= dipole.im * element->hyl / element->length / PER_METRE;
    }
    add_rotation(compiler, -element->angle);
}

static void add_drift(Compiler *compiler, double length, int index)
{
    if (length == 0 && compiler->inside)
        return;
    flush_kick(compiler);
    GArray *steps = compiler->program->steps;
    if (steps->len == 0 || g_array_index(steps, Step, steps->len - 1).drift)
        emit(compiler, (Step){ ACT_NOTHING });
    Step *last = &g_array_index(steps, Step, steps->len - 1);
    last->drift = 1 + index;
    last->length = length * PER_METRE;
    compiler->inside = true;
}

Program *program_compile(const Lattice *lattice)
{
    const Beam *beam = &lattice->beam;
    Program *program = g_new(Program, 1);
    *program = (Program){ *beam, g_array_new(FALSE, FALSE, sizeof(Step)),
                          g_array_new(FALSE, FALSE, sizeof(Coefficient)) };
    Compiler compiler = { program };
    for (int i = 0; i < (int)lattice->elements->len; i++) {
        const Element *element = lattice_element(lattice, i);
        if (element->kind == DRIFT)
            add_drift(&compiler, element->length, i);
        else if (element->kind == MULTIPOLE)
            add_multipole(&compiler, lattice, element);
        else if (element->kind == S_ROTATION)
            add_rotation(&compiler, element->angle);
        else if (element->kind == XY_SHIFT)
            add_action(&compiler,
                       (Step){ ACT_SHIFT, .a = element->dx * PER_METRE, .b = element->dy * PER_METRE });
        else if (element->kind == CAVITY && element->voltage != 0)
            add_action(&compiler,
                       (Step){ ACT_CAVITY, .a = beam->q0 * element->voltage / beam->p0c, .b = element->lag,
                               .c = 2 * G_PI * element->frequency / SPEED_OF_LIGHT / PER_METRE });
    }
    flush_kick(&compiler);
    return program;
}

void program_free(Program *program)
{
    if (!program)
        return;
    g_array_unref(program->steps);
    g_array_unref(program->coefficients);
    g_free(program);
}

long program_flop(const Program *program)
{
    enum { DRIFT_FLOP = 14, HORNER_FLOP = 8 };
    static const int action_flop[] = {
        [ACT_KICK] = 2,    [ACT_BEND] = 9,  [ACT_BEND_Y] = 7,
        [ACT_CAVITY] = 27, [ACT_SHIFT] = 2, [ACT_ROTATE] = 12,
    };
    long flop = 0;
    for (size_t i = 0; i < program->steps->len; i++) {
        const Step *step = &g_array_index(program->steps, Step, i);
        flop += action_flop[step->action] + HORNER_FLOP * step->order + (step->drift ? DRIFT_FLOP : 0);
    }
    return flop;
}
