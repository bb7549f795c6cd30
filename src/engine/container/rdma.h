/* What `resources.rdma` adds to a container on this machine. */
#pragma once

#include "engine/engine.h"

/* For podman and docker. A ROOTLESS one cannot give more than we have. Adds nothing if there is no device. */
void rdma_add_oci_options(GPtrArray *words, const Session *session, const Member *member, bool rootless);

/* For apptainer, whose container has our limits and our network. */
void rdma_add_bind(GPtrArray *words);

/* Starts a command line whose apptainer runs on another machine, which alone knows if it has the devices. */
void rdma_add_late_bind(GPtrArray *words);
