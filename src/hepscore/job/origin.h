/* The journal's first line stores the config, the flags and the host as the run's "origin". A resumed run
 * therefore ends with the same hash and result file as one that was never interrupted. */
#pragma once

#include "hepscore/job/job.h"

json_t *hep_origin(const HepJob *job, const char *dir);

/* The origin of the run in DIR, which POOL owns. */
const json_t *hep_origin_read(const char *dir, Pool *pool, Error **err);

/* The first restores only where and when the run was made, for a replay. The second restores the whole job.
 */
void hep_origin_restore_host(HepJob *job, const json_t *origin);
bool hep_origin_restore(HepJob *job, const json_t *origin, Error **err);

/* Restores the run's --threads or batch slot. Call it before reading the config, since they can be part of
 * its hash. */
void hep_origin_restore_threads(HepJob *job, const json_t *origin);
