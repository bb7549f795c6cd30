/* Samples this machine's GPUs. Like everything that uses NVML, it belongs in a child process. */
#pragma once

#include "gpu/nvidia/nvml.h"

/* The NvmlGpu that IDS lists, by index or the start of a UUID as in CUDA_VISIBLE_DEVICES; all if it is NULL.
 * The caller frees the array. */
GPtrArray *nvml_choose(const Nvml *nvml, const char *ids, Error **err);

/* A row (gpu/sampling.h) for each of GPUS, with or without its last columns. The caller frees it. */
char *nvml_sample(const GPtrArray *gpus, bool energy);

/* Whether CUDA numbers the GPUs as NVML does. It puts the fastest first, unless told otherwise. */
bool nvml_order_is_cudas(const Nvml *nvml);
