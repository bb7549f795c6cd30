/* `tune:` on a cluster: a privileged Job on each node runs the holder from seatrial's own image. The run's
 * Lease owns the Jobs, so `clean` ends them too, and a holder restores its node whenever it is ended. */
#pragma once

#include "engine/holders.h"
#include "engine/kubernetes/lease.h"

extern const HolderOps kubernetes_holders;

const Lease *kubernetes_lease(const Session *session);
