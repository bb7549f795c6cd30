#include "workloads/track/benchmark.h"
#include "workloads/track/scalar.h"

static Team *team;

static void add(Lattice *lattice, Element element)
{
    lattice_add(lattice, element, NULL);
}

/* No reference file has one, since Xtrack no longer does. */
static void test_vertical_bend_follows_its_formula(void)
{
    g_autoptr(Lattice) lattice = lattice_new("bend");
    lattice_add(lattice, (Element){ MULTIPOLE, .terms = 1, .hyl = 0.25, .length = 2 },
                &(Coefficient){ .im = 0.5 });
    Particle particle = { .at = { [Y] = 0.5, [DELTA] = 1 } };
    scalar_track(lattice, &particle, 1);
    g_assert_cmpfloat(particle.at[PY], ==, 0.5 - 0.25 * 2 + 0.5 * 0.25 * 0.5 / 2);
    g_assert_cmpfloat(particle.at[ZETA], ==, 0.25 * 0.5);
}

/* The fast paths, against the scalar maps */

static double draw(GRand *random, double limit)
{
    return g_rand_double_range(random, -limit, limit);
}

static void add_random_multipole(Lattice *lattice, GRand *random)
{
    Coefficient terms[HIGHEST_ORDER + 1];
    Element element = { MULTIPOLE, .terms = g_rand_int_range(random, 0, HIGHEST_ORDER + 2) };
    for (int n = 0; n < element.terms; n++) {
        terms[n].re = draw(random, 0.01 / (n + 1));
        terms[n].im = draw(random, 0.01 / (n + 1));
    }
    double *const optional[] = { &element.length, &element.hxl, &element.hyl, &element.angle };
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
        *optional[i] = g_rand_boolean(random) ? draw(random, 0.02) : 0;
    lattice_add(lattice, element, terms);
}

/* Any element after any other. Many particles reach the aperture, each at a place of its own. */
static Lattice *random_lattice(GRand *random)
{
    Lattice *lattice = lattice_new("random");
    lattice->beam = (Beam){ .p0c = 2e9, .mass0 = 1e9, .q0 = -2 };
    add(lattice, (Element){ DRIFT });
    for (int left = g_rand_int_range(random, 0, 150); left > 0; left--) {
        double a = draw(random, 1), b = draw(random, 1);
        const Element choices[] = {
            { DRIFT, .length = a / 2 },
            { DRIFT, .length = 0 },
            { MARKER },
            { XY_SHIFT, .dx = a / 20, .dy = b / 20 },
            { S_ROTATION, .angle = a },
            { CAVITY, .voltage = a * 1e6, .frequency = 1e8, .lag = 20 * b },
        };
        size_t choice = g_rand_int_range(random, 0, G_N_ELEMENTS(choices) + 3);
        if (choice < G_N_ELEMENTS(choices))
            add(lattice, choices[choice]);
        else
            add_random_multipole(lattice, random);
    }
    return lattice;
}

/* Either SIMD, or DEVICE and SHAPE. */
typedef struct {
    Simd simd;
    Device *device;
    Shape shape;
} Path;

static Tracker *tracker_for(const Program *program, Path path)
{
    Tracker *tracker = path.device ? tracker_on_device(program, path.device, path.shape, NULL)
                                   : tracker_on_cpu(program, path.simd, team);
    g_assert_nonnull(tracker);
    return tracker;
}

/* Tracks PARTICLES on PATH, and compares each with the scalar maps. */
static void track_both_ways(const Lattice *lattice, Path path, Particle *particles, size_t count, int turns)
{
    static const double tolerance[] = { 1e-9, 1e-9, 1e-9, 1e-9, 1e-9, 1e-9 };
    g_autoptr(Program) program = program_compile(lattice);
    g_autofree Tracker *tracker = tracker_for(program, path);
    g_autofree Particle *expected = g_memdup(particles, count * sizeof *particles);
    g_autoptr(Error) err = NULL;
    Agreement agreement = { 0 };
    double seconds;
    g_assert_true(tracker->track(tracker, particles, count, turns, &seconds, NULL));
    for (size_t i = 0; i < count; i++) {
        scalar_track(lattice, &expected[i], turns);
        if (!agreement_add(&agreement, &particles[i], &expected[i], tolerance, &err))
            g_error("%s, particle %zu: %s", tracker->kernel, i, err->message);
        /* A lost particle is frozen where it left. */
        if (expected[i].lost && fabs(expected[i].at[X]) < 10)
            g_assert_cmpfloat(fabs(particles[i].at[X] - expected[i].at[X]), <, 1e-6);
    }
}

static void agrees_on_random_lattices(Path path)
{
    enum { MOST = 1000, TURNS = 4 };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int fates[TURNS + 1] = { 0 };
    for (int round = 0; round < 20; round++) {
        g_autoptr(Lattice) lattice = random_lattice(random);
        Particle particles[MOST] = { 0 };
        int count = round % 4 ? g_rand_int_range(random, 1, 60) : MOST - round;
        for (int i = 0; i < count; i++)
            for (int c = 0; c < COORDINATES; c++)
                particles[i].at[c] = draw(random, c == X || c == Y ? 0.7 : 0.05);
        track_both_ways(lattice, path, particles, count, TURNS);
        for (int i = 0; i < count; i++)
            fates[particles[i].turns]++;
    }
    for (int turns = 0; turns <= TURNS; turns++)
        g_assert_cmpint(fates[turns], >, 10);
}

static void finds_losses_at_the_files_own_element(Path path)
{
    g_autoptr(Lattice) lattice = lattice_new("out and back");
    const Element elements[] = {
        { DRIFT },
        { MARKER },
        { MULTIPOLE },
        { DRIFT, .length = 1 },
        { DRIFT, .length = 1 },
        { DRIFT, .length = -2 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(elements); i++)
        add(lattice, elements[i]);
    Particle particles[] = {
        { .at[X] = 1 },   { .at[Y] = NAN },   { .at[X] = -INFINITY },
        { .at[PY] = -1 }, { .at[PX] = 0.75 }, { .at[X] = nextafter(1, 0) },
    };
    const int lost_at[] = { 0, 0, 0, 3, 4, -1 };
    track_both_ways(lattice, path, particles, G_N_ELEMENTS(particles), 3);
    for (size_t i = 0; i < G_N_ELEMENTS(particles); i++) {
        g_assert_cmpint(particles[i].lost - 1, ==, lost_at[i]);
        g_assert_cmpint(particles[i].turns, ==, lost_at[i] < 0 ? 3 : 0);
    }
}

/* A kick of ORDER, and then a drift of LENGTH. */
static void add_weak_kick(Lattice *lattice, GRand *random, int order, double length)
{
    Coefficient terms[HIGHEST_ORDER + 1];
    for (int n = 0; n <= order; n++)
        terms[n] = (Coefficient){ draw(random, 1e-4), draw(random, 1e-4) };
    double bend = g_rand_int_range(random, 0, 4) ? 0 : 1e-4;
    lattice_add(lattice, (Element){ MULTIPOLE, .terms = order + 1, .length = 1, .hxl = bend }, terms);
    add(lattice, (Element){ DRIFT, .length = length });
}

/* The CPU runs a kick of low order together with the step before it, and tests for loss only after hundreds
 * of steps. Here one particle is outside after a single drift, at each of the places where that could be
 * missed, and is back inside after the next. */
static void finds_a_brief_loss_among_low_orders(Path path)
{
    static const int places[] = { 0, 1, 2, 3, 510, 511, 512, 513, 1023, 1024 };
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autoptr(Lattice) lattice = lattice_new("low orders");
        for (int step = 0; step < 1100; step++) {
            double length = step == places[i] ? 20 : step == places[i] + 1 ? -20 : 0.001;
            add_weak_kick(lattice, random, g_rand_int_range(random, 0, 7), length);
        }
        Particle particles[] = { { .at = { [X] = 0.3, [Y] = -0.4, [DELTA] = 0.01 } }, { .at[PY] = 0.1 } };
        track_both_ways(lattice, path, particles, G_N_ELEMENTS(particles), 1);
        g_assert_cmpint(particles[0].turns, ==, 1);
        g_assert_cmpint(particles[1].lost - 1, ==, 2 * places[i] + 1);
    }
}

static void test_instruction_set_agrees(const void *data)
{
    Path path = { .simd = GPOINTER_TO_INT(data) };
    if (!simd_supported(path.simd)) {
        g_test_skip("this CPU lacks the instruction set");
        return;
    }
    agrees_on_random_lattices(path);
    finds_losses_at_the_files_own_element(path);
    finds_a_brief_loss_among_low_orders(path);
}

/* OpenCL's first device, or the one that $SEATRIAL_TEST_DEVICE names and which must then be there. */
static Device *open_device(void)
{
    const char *named = g_getenv("SEATRIAL_TEST_DEVICE");
    json_auto_t *app = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    Trial trial = { .device = named ? named : "opencl", .threads = 2, .app = app, .text = text };
    Device *device = device_open(&trial, NULL);
    g_assert_true(device || !named);
    if (!device)
        g_test_skip("there is no OpenCL device");
    return device;
}

/* The shapes that GPUs get are run too, whatever the device. */
static void test_every_kernel_agrees(void)
{
    g_autoptr(Device) device = open_device();
    for (size_t width = 1; device && width <= 8; width *= 2) {
        Path path = { .device = device, .shape = { width, width == 8 ? 8 : 128, G_MAXINT, INFINITY } };
        agrees_on_random_lattices(path);
        finds_losses_at_the_files_own_element(path);
    }
}

static void test_run_split_into_launches_keeps_turns_and_losses(void)
{
    g_autoptr(Device) device = open_device();
    if (!device)
        return;
    g_autoptr(Lattice) lattice = lattice_new("straight");
    add(lattice, (Element){ DRIFT, .length = 1 });
    Shape shape = { .width = 8, .group = 8, .most_particles = 100, .most_flop = 5000 };
    Particle particles[250] = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(particles); i++)
        particles[i].at[PX] = 1 / ((double)i / 4 + 0.1);
    track_both_ways(lattice, (Path){ .device = device, .shape = shape }, particles, G_N_ELEMENTS(particles),
                    50);
    g_assert_cmpint(particles[160].turns, ==, 40);
    g_assert_cmpint(particles[249].turns, ==, 50);
}

/* The built-in ring */

static Path widest(void)
{
    Path path = { 0 };
    g_assert_true(simd_choose("auto", &path.simd, NULL));
    return path;
}

static void test_ring_is_the_same_everywhere(void)
{
    g_autoptr(Lattice) ring = lattice_generate();
    g_autofree char *digest = lattice_digest(ring);
    g_assert_cmpstr(ring->name, ==, "ring-1");
    g_assert_cmpstr(digest, ==, "eea3ca76aa7fa2a5a6b70b67a7f463d2f7f7e2d7b3028ff48ddcdf43c313d783");
}

static void test_ring_is_like_the_lhc(void)
{
    g_autoptr(Lattice) ring = lattice_generate();
    g_autoptr(Program) program = program_compile(ring);
    const double in_lhc[] = {
        [DRIFT] = 8316, [MULTIPOLE] = 10137, [CAVITY] = 8, [XY_SHIFT] = 176, [S_ROTATION] = 16
    };
    double in_ring[G_N_ELEMENTS(in_lhc)] = { 0 };
    for (size_t i = 0; i < ring->elements->len; i++)
        in_ring[lattice_element(ring, i)->kind]++;
    for (size_t kind = 0; kind < G_N_ELEMENTS(in_lhc); kind++)
        g_assert_cmpfloat(fabs(in_ring[kind] - in_lhc[kind]), <=, 0.05 * in_lhc[kind]);
    g_assert_cmpfloat(fabs(program_flop(program) / 716754.0 - 1), <, 0.005);
}

static void test_ring_is_stable_for_thousands_of_turns(void)
{
    g_autoptr(Lattice) ring = lattice_generate();
    g_autoptr(Program) program = program_compile(ring);
    g_autofree Tracker *tracker = tracker_for(program, widest());
    Particle particles[] = { { .at[PX] = 0 },
                             { .at[PX] = 1e-6 },
                             { .at = { 5e-4, 0, 5e-4, 0, 0.05, 2e-4 } } };
    double seconds;
    g_assert_true(tracker->track(tracker, particles, G_N_ELEMENTS(particles), 2000, &seconds, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(particles); i++) {
        g_assert_cmpint(particles[i].turns, ==, 2000);
        g_assert_cmpfloat(hypot(particles[i].at[X], particles[i].at[Y]), <, 2e-3);
        g_assert_cmpfloat(fabs(particles[i].at[ZETA]), <, 0.2);
    }
}

/* The self-check */

/* A tracker that spoils what a sound one gives. */
typedef struct {
    Tracker tracker;
    Tracker *sound;
    void (*spoil)(Particle *beam); /* may be NULL */
} Faulty;

enum { BEAM = 100 };

static bool track_badly(Tracker *tracker, Particle *particles, size_t count, int turns, double *seconds,
                        Error **err)
{
    Faulty *faulty = (Faulty *)tracker;
    g_assert_true(faulty->sound->track(faulty->sound, particles, count, turns, seconds, err));
    if (count == BEAM && faulty->spoil)
        faulty->spoil(particles);
    return true;
}

static void round_to_single(Particle *beam)
{
    for (size_t i = 0; i < BEAM; i++)
        beam[i].at[X] = (float)beam[i].at[X];
}

static void lose_last(Particle *beam)
{
    beam[BEAM - 1] = (Particle){ .lost = 4 };
}

/* Particle 1 is not in the sample. */
static void skip_one(Particle *beam)
{
    beam[1].turns = 0;
}

static void poison_one(Particle *beam)
{
    beam[1].at[ZETA] = NAN;
}

static void expect_caught(const Lattice *ring, const Program *program, void (*spoil)(Particle *),
                          const char *pattern)
{
    g_autofree Tracker *sound = tracker_for(program, widest());
    Faulty faulty = { { "faulty", track_badly }, sound, spoil };
    g_autoptr(Error) err = NULL;
    Measurement measured;
    g_assert_false(benchmark_run(ring, &faulty.tracker, team, BEAM, 1, &measured, &err));
    if (!g_pattern_match_simple(pattern, err->message))
        g_error("'%s' is not like '%s'", err->message, pattern);
}

static void test_wrong_answers_are_caught(void)
{
    g_autoptr(Lattice) ring = lattice_generate();
    g_autoptr(Program) program = program_compile(ring);
    expect_caught(ring, program, round_to_single,
                  "wrong answer: particle * after turn 1: x is *, but should be *");
    expect_caught(ring, program, lose_last,
                  "*particle 99 *: it is lost at element 3 *should be alive after turn 1");
    expect_caught(ring, program, skip_one, "*particle 1 was neither lost nor tracked to the end");
    expect_caught(ring, program, poison_one, "*particle 1 was neither lost nor tracked to the end");
}

static void test_leaving_out_the_highest_order_is_caught(void)
{
    g_autoptr(Lattice) ring = lattice_generate();
    g_autoptr(Program) program = program_compile(ring);
    for (size_t i = 0; i < program->steps->len; i++) {
        const Step *step = &g_array_index(program->steps, Step, i);
        if (step->order == 14)
            g_array_index(program->coefficients, Coefficient, step->first) = (Coefficient){ 0 };
    }
    expect_caught(ring, program, NULL, "wrong answer: probe *");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    team = team_new(3, NULL);
    g_test_add_func("/track/vertical-bend-follows-its-formula", test_vertical_bend_follows_its_formula);
    for (int simd = 0; simd < SIMD_COUNT; simd++) {
        g_autofree char *name = g_strdup_printf("/track/%s-agrees-with-the-scalar-maps", simd_name(simd));
        g_test_add_data_func(name, GINT_TO_POINTER(simd), test_instruction_set_agrees);
    }
    g_test_add_func("/track/every-kernel-agrees-with-the-scalar-maps", test_every_kernel_agrees);
    g_test_add_func("/track/run-split-into-launches-keeps-turns-and-losses",
                    test_run_split_into_launches_keeps_turns_and_losses);
    g_test_add_func("/track/ring-is-the-same-everywhere", test_ring_is_the_same_everywhere);
    g_test_add_func("/track/ring-is-like-the-lhc", test_ring_is_like_the_lhc);
    g_test_add_func("/track/ring-is-stable-for-thousands-of-turns",
                    test_ring_is_stable_for_thousands_of_turns);
    g_test_add_func("/track/wrong-answers-are-caught", test_wrong_answers_are_caught);
    g_test_add_func("/track/leaving-out-the-highest-order-is-caught",
                    test_leaving_out_the_highest_order_is_caught);
    int status = g_test_run();
    team_free(team);
    return status;
}
