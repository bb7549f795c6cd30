/* What `resources.rdma` adds to a container on this machine. */
#pragma once

#include "engine/engine.h"

/* For podman and docker. A ROOTLESS engine cannot grant more locked memory than we have. Nothing is added if
 * there is no device. */
void rdma_add_oci_options(GPtrArray *words, const Session *session, const Member *member, bool rootless);

/* For apptainer, whose container has our limits and our network. */
void rdma_add_bind(GPtrArray *words);

/* Prefixes a command line whose apptainer runs on another machine. The prefix is a script that binds the
 * devices if that machine has them. */
void rdma_add_late_bind(GPtrArray *words);
