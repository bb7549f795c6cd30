/* The journal's first line keeps the config, the flags and the host as the run's origin, so that a resumed
 * run ends with the hash and the file that it would have had. */
#pragma once

#include "hepscore/job/job.h"

json_t *hep_origin(const HepJob *job, const char *dir);

/* The origin of the run in DIR, which POOL owns. */
const json_t *hep_origin_read(const char *dir, Pool *pool, Error **err);

/* The first restores only where and when the run was made, for a replay. The second restores the whole job.
 */
void hep_origin_restore_host(HepJob *job, const json_t *origin);
bool hep_origin_restore(HepJob *job, const json_t *origin, Error **err);

/* Its --threads or its batch slot, which can be part of the hash, and so are needed to read its config. */
void hep_origin_restore_threads(HepJob *job, const json_t *origin);
