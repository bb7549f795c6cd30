#include "workloads/track/benchmark.h"

#include "base/quantity.h"
#include "workloads/track/scalar.h"

/* The scalar maps are some twenty times slower, so a long run has a smaller sample. */
enum { SAMPLE_MOST = 16, SAMPLE_FEWEST = 2, SAMPLE_TURNS_PER_THREAD = 120, PROBES = 8 };

/* Returns the starting coordinates of particle INDEX, out of COUNT. */
typedef Particle Source(size_t index, size_t count);

static Particle beam_particle(size_t index, size_t count)
{
    return (Particle){ .at[PX] = 1e-6 * (double)index / (double)MAX(count - 1, 1) };
}

/* The beam stays so near the axis that high orders hardly touch it. Probes go further, in every plane. */
static Particle probe_particle(size_t index, size_t count)
{
    double angle = 2 * G_PI * ((double)index + 0.5) / (double)count, c = cos(angle), s = sin(angle);
    return (Particle){ .at = { [PX] = 1e-5 * c, [PY] = 1e-5 * s, [ZETA] = 0.05 * s, [DELTA] = 1e-4 * c } };
}

/* Rounding differences grow faster than the turns, since a difference in energy becomes one in phase. */
static void find_tolerance(const Particle *expected, int turns, double *tolerance)
{
    static const double one_turn[] = { 1e-12, 1e-14, 1e-12, 1e-14, 3e-10, 1e-13 }, relative = 1e-11;
    for (int i = 0; i < COORDINATES; i++)
        tolerance[i] = (one_turn[i] + relative * fabs(expected->at[i])) * turns * sqrt(turns);
}

typedef struct {
    const Lattice *lattice;
    Source *source;
    size_t count, size; /* of all the particles, and of the sample */
    int turns;
    Particle *expected;
} Sample;

/* Evenly spread, from the first particle to the last. */
static size_t sample_index(const Sample *sample, size_t i)
{
    return i * (sample->count - 1) / MAX(sample->size - 1, 1);
}

static void track_sampled(size_t i, G_GNUC_UNUSED int member, void *data)
{
    Sample *sample = data;
    sample->expected[i] = sample->source(sample_index(sample, i), sample->count);
    scalar_track(sample->lattice, &sample->expected[i], sample->turns);
}

static bool check_sample(Sample sample, const Particle *found, Team *team, Agreement *agreement, Error **err)
{
    g_autofree Particle *expected = sample.expected = g_new(Particle, sample.size);
    team_share(team, sample.size, track_sampled, &sample);
    for (size_t i = 0; i < sample.size; i++) {
        double tolerance[COORDINATES];
        size_t index = sample_index(&sample, i);
        find_tolerance(&expected[i], sample.turns, tolerance);
        if (!agreement_add(agreement, &found[index], &expected[i], tolerance, err)) {
            error_prefix(err, "wrong answer: %s %zu disagrees with the scalar check after turn %d",
                         sample.source == probe_particle ? "probe" : "particle", index, sample.turns);
            return error_hint(err,
                              "suspect the hardware or its driver, unless motion in this lattice is chaotic");
        }
    }
    return true;
}

/* Tracks all the particles, leaves them in PARTICLES, and checks those that are in SAMPLE. */
static bool track_and_check(Sample sample, Particle *particles, Tracker *tracker, Team *team,
                            Measurement *out, Error **err)
{
    for (size_t i = 0; i < sample.count; i++)
        particles[i] = sample.source(i, sample.count);
    return tracker->track(tracker, particles, sample.count, sample.turns, &out->seconds, err) &&
           check_sample(sample, particles, team, &out->agreement, err);
}

static bool is_plausible(const Particle *particle, int turns)
{
    if (particle->lost)
        return particle->turns >= 0 && particle->turns < turns;
    for (int i = 0; i < COORDINATES; i++)
        if (!isfinite(particle->at[i]))
            return false;
    return particle->turns == turns;
}

static bool count_turns(const Particle *particles, size_t count, int turns, Measurement *out, Error **err)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_plausible(&particles[i], turns))
            return error_set(err, "wrong answer: particle %zu was neither lost nor tracked to the end", i);
        out->particle_turns += particles[i].turns;
        out->lost += particles[i].lost != 0;
    }
    if (out->particle_turns > 0)
        return true;
    error_set(err, "every particle was lost in the first turn, the first at element %d", particles->lost - 1);
    return error_hint(err, "use a lattice in which a beam near the axis is stable");
}

bool benchmark_run(const Lattice *lattice, Tracker *tracker, Team *team, size_t count, int turns,
                   Measurement *out, Error **err)
{
    *out = (Measurement){ 0 };
    g_autofree Particle *particles = g_try_new(Particle, MAX(count, PROBES));
    if (!particles) {
        error_set(err, "cannot allocate %s for the particles",
                  bytes_rounded(1.0 * count * sizeof *particles).text);
        error_cause(err, CAUSE_SETUP);
        return error_hint(err, "lower --particles");
    }
    size_t affordable = (size_t)team_size(team) * CLAMP(SAMPLE_TURNS_PER_THREAD / turns, 1, SAMPLE_MOST);
    Sample probes = { lattice, probe_particle, PROBES, PROBES, .turns = 1 };
    Sample beam = { lattice, beam_particle, count, MIN(count, MAX(affordable, SAMPLE_FEWEST)), turns };
    /* The probes go first, and so are the warm-up too. */
    return track_and_check(probes, particles, tracker, team, out, err) &&
           track_and_check(beam, particles, tracker, team, out, err) &&
           count_turns(particles, count, turns, out, err);
}
