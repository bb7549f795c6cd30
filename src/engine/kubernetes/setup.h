/* engine.setup: manifests that a suite needs on the cluster, such as a device plugin. */
#pragma once

#include "engine/kubernetes/lease.h"

/* Creates what is missing, notes it in LEASE for removal unless it is to be kept, and waits for roll-outs. */
bool setup_apply(const Session *session, Kube *kube, Lease *lease, Error **err);

/* Reads the files and does no more. */
bool setup_validate(const Suite *suite, Error **err);
