/* Particles that another program tracked, and whether we agree with it. docs/track.md has the format. */
#pragma once

#include "base/data/json.h"
#include "workloads/track/agreement.h"
#include "workloads/track/tracker.h"

typedef struct {
    size_t index; /* in the file's list of particles */
    Particle initial, final;
} Expectation;

/* All that is expected after one number of turns. */
typedef struct {
    int turns;
    double tolerance[COORDINATES];
    GArray *expectations; /* of Expectation */
} Checkpoint;

typedef struct {
    char *lattice; /* the path of the lattice that it names, or NULL */
    Beam beam;
    bool xtrack_zeta;    /* its zeta lacks the factor rvv */
    GArray *checkpoints; /* of Checkpoint; each particle is in at least one */
} Reference;

Reference *reference_from_json(const char *path, const json_t *root, Error **err);
Reference *reference_read(const char *path, Error **err);
void reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)

/* Fails at the first particle that disagrees. TRACKER must have been made for the reference's beam. */
bool reference_verify(const Reference *reference, Tracker *tracker, Agreement *agreement, Error **err);
