#include "workloads/track/reference.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/track/document.h"

enum { MOST_TURNS = 1000000, MOST_CHECKPOINTS = 100 };

static bool read_coordinates(const json_t *object, double *at, Error **err)
{
    for (int i = 0; i < COORDINATES; i++)
        if (!document_number(coordinate_name(i), json_object_get(object, coordinate_name(i)), &at[i], err))
            return false;
    return true;
}

static bool read_index(const json_t *object, const char *key, int limit, int32_t *out, Error **err)
{
    double value = json_figure_at(object, key);
    if (value >= 0 && value < limit && value == floor(value)) {
        *out = (int32_t)value;
        return true;
    }
    g_autofree char *expected = g_strdup_printf("a whole number from 0 to %d", limit - 1);
    return document_mismatch(key, expected, json_object_get(object, key), err);
}

static bool read_final(const json_t *object, int turns, Particle *final, Error **err)
{
    const json_t *lost = json_object_get(object, "lost");
    *final = (Particle){ .turns = turns };
    if (lost && !json_is_boolean(lost))
        return document_mismatch("lost", "true or false", lost, err);
    if (!json_is_true(lost))
        return read_coordinates(object, final->at, err);
    final->lost = LOST_ANYWHERE;
    if (json_object_get(object, "lost_element")) {
        if (!read_index(object, "lost_element", LATTICE_MOST_ELEMENTS, &final->lost, err))
            return false;
        final->lost++;
    }
    return read_index(object, "lost_turn", turns, &final->turns, err);
}

static bool read_turns(const char *key, int *turns, Error **err)
{
    long count;
    if (!count_parse(key, 1, MOST_TURNS, &count, err))
        return error_prefix(err, "a number of turns");
    *turns = (int)count;
    return true;
}

static Checkpoint *find_checkpoint(const Reference *reference, int turns)
{
    for (size_t i = 0; i < reference->checkpoints->len; i++)
        if (g_array_index(reference->checkpoints, Checkpoint, i).turns == turns)
            return &g_array_index(reference->checkpoints, Checkpoint, i);
    return NULL;
}

static bool read_checkpoint(const char *key, const json_t *tolerance, Reference *reference, Error **err)
{
    Checkpoint checkpoint;
    if (!read_turns(key, &checkpoint.turns, err))
        return false;
    if (!read_coordinates(tolerance, checkpoint.tolerance, err))
        return error_prefix(err, "%d", checkpoint.turns);
    for (int i = 0; i < COORDINATES; i++)
        if (checkpoint.tolerance[i] < 0)
            return error_set(err, "%d: %s cannot be negative", checkpoint.turns, coordinate_name(i));
    if (find_checkpoint(reference, checkpoint.turns))
        return error_set(err, "%d is given twice", checkpoint.turns);
    if (reference->checkpoints->len == MOST_CHECKPOINTS)
        return error_set(err, "more than the limit of %d entries", MOST_CHECKPOINTS);
    checkpoint.expectations = g_array_new(FALSE, FALSE, sizeof(Expectation));
    g_array_append_val(reference->checkpoints, checkpoint);
    return true;
}

static bool read_particle(const json_t *object, size_t index, Reference *reference, Error **err)
{
    Expectation expectation = { index };
    if (!read_coordinates(json_object_get(object, "initial"), expectation.initial.at, err))
        return error_prefix(err, "initial");
    if (expectation.initial.at[DELTA] <= -1)
        return error_set(err, "initial: delta must be above -1");
    json_t *after = json_object_get(object, "after"), *final;
    if (json_object_size(after) == 0)
        return error_set(err, "there is nothing to compare: 'after' has no result for any number of turns");
    const char *key;
    json_object_foreach(after, key, final) {
        int turns = 0;
        if (!read_turns(key, &turns, err))
            return error_prefix(err, "after");
        Checkpoint *checkpoint = find_checkpoint(reference, turns);
        if (!checkpoint)
            return error_set(err, "after %d: absolute_tolerance has no entry \"%d\"", turns, turns);
        if (!read_final(final, turns, &expectation.final, err))
            return error_prefix(err, "after %d", turns);
        g_array_append_val(checkpoint->expectations, expectation);
    }
    return true;
}

static bool read_results(const json_t *root, Reference *reference, Error **err)
{
    json_t *particles = json_object_get(root, "particles"), *value;
    if (!json_is_array(particles))
        return document_mismatch("particles", "an array", particles, err);
    if (json_array_size(particles) == 0)
        return error_set(err, "there is nothing to compare: 'particles' is empty");
    const char *key;
    json_object_foreach(json_object_get(root, "absolute_tolerance"), key, value)
        if (!read_checkpoint(key, value, reference, err))
            return error_prefix(err, "absolute_tolerance");
    for (size_t i = 0; i < json_array_size(particles); i++)
        if (!read_particle(json_array_get(particles, i), i, reference, err))
            return error_prefix(err, "particle %zu", i);
    return true;
}

static bool read_setting(const char *path, const json_t *root, Reference *reference, Error **err)
{
    const char *convention = json_text_at(root, "zeta_convention"), *lattice = json_text_at(root, "lattice");
    reference->xtrack_zeta = convention && g_ascii_strcasecmp(convention, "xtrack") == 0;
    if (!reference->xtrack_zeta && !(convention && g_ascii_strcasecmp(convention, "simpletrack") == 0))
        return document_mismatch("zeta_convention", "\"simpletrack\" or \"xtrack\"",
                                 json_object_get(root, "zeta_convention"), err);
    if (lattice) {
        g_autofree char *file = file_absolute(NULL, path), *folder = g_path_get_dirname(file);
        reference->lattice = file_absolute(folder, lattice);
    }
    return document_beam(root, &reference->beam, err);
}

Reference *reference_from_json(const char *path, const json_t *root, Error **err)
{
    g_autoptr(Reference) reference = g_new(Reference, 1);
    *reference =
        (Reference){ .beam = BEAM_LHC, .checkpoints = g_array_new(FALSE, FALSE, sizeof(Checkpoint)) };
    if (read_results(root, reference, err) && read_setting(path, root, reference, err))
        return g_steal_pointer(&reference);
    error_prefix(err, "%s", path);
    error_hint(err, "docs/track.md describes reference files");
    return NULL;
}

Reference *reference_read(const char *path, Error **err)
{
    json_auto_t *root = document_read(path, err);
    return root ? reference_from_json(path, root, err) : NULL;
}

void reference_free(Reference *reference)
{
    if (!reference)
        return;
    for (size_t i = 0; i < reference->checkpoints->len; i++)
        g_array_unref(g_array_index(reference->checkpoints, Checkpoint, i).expectations);
    g_array_unref(reference->checkpoints);
    g_free(reference->lattice);
    g_free(reference);
}

/* Returns the factor that converts the reference file's zeta to ours. */
static double zeta_scale(const Reference *reference, const Particle *particle)
{
    return reference->xtrack_zeta ? beam_rvv(&reference->beam, particle->at[DELTA]) : 1;
}

static bool verify_checkpoint(const Reference *reference, const Checkpoint *checkpoint, Tracker *tracker,
                              Agreement *agreement, Error **err)
{
    const Expectation *expected = (const Expectation *)checkpoint->expectations->data;
    size_t count = checkpoint->expectations->len;
    g_autofree Particle *particles = g_new(Particle, count);
    for (size_t i = 0; i < count; i++) {
        particles[i] = expected[i].initial;
        particles[i].at[ZETA] *= zeta_scale(reference, &particles[i]);
    }
    double seconds;
    if (count > 0 && !tracker->track(tracker, particles, count, checkpoint->turns, &seconds, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        particles[i].at[ZETA] /= zeta_scale(reference, &particles[i]);
        if (!agreement_add(agreement, &particles[i], &expected[i].final, checkpoint->tolerance, err)) {
            error_prefix(err, "particle %zu disagrees with the reference after turn %d", expected[i].index,
                         checkpoint->turns);
            return error_hint(err, "check that the reference was computed on this lattice and beam");
        }
    }
    return true;
}

bool reference_verify(const Reference *reference, Tracker *tracker, Agreement *agreement, Error **err)
{
    for (size_t i = 0; i < reference->checkpoints->len; i++)
        if (!verify_checkpoint(reference, &g_array_index(reference->checkpoints, Checkpoint, i), tracker,
                               agreement, err))
            return false;
    return true;
}
