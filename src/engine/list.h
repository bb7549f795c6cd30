/* The engines. The reader of suites, the schema, --help and engines.c all follow from these two lists. */
#pragma once

#include "engine/kubernetes/settings.h"
#include "engine/slurm/settings.h"
#include "engine/ssh/settings.h"

/* Each NAME defines `const Engine engine_NAME`. */
#define ENGINES(X) X(native) X(podman) X(docker) X(apptainer) X(singularity) X(kubernetes) X(slurm) X(ssh)

/* The engines that have keys of their own under `engine:`. Each NAME defines `const Shape NAME_shape`, which
 * fills the member NAME of EngineSettings. */
#define ENGINE_SETTINGS(X) X(kubernetes, KubernetesSettings) X(slurm, SlurmSettings) X(ssh, SshSettings)
