/* How nvml.c, nvml-read.c and nvml-set.c call the library. */
#pragma once

#include "gpu/nvidia/nvml-api.h"
#include "gpu/nvidia/nvml.h"

struct Nvml {
#define POINTER(name, parameters) unsigned(*name) parameters;
    NVML_FUNCTIONS(POINTER)
    const char *(*explain)(unsigned status);
    char driver[NAME_SIZE], cuda[24];
    unsigned count;
    NvmlGpu *gpus;
};

/* An old driver lacks the newer functions, and a new one may drop the deprecated ones. */
#define CALL(nvml, name, ...) ((nvml)->name ? (nvml)->name(__VA_ARGS__) : STATUS_NO_FUNCTION)
#define ASK(gpu, name, ...)                                                                                  \
    nvml_note_fault(gpu, (gpu)->handle ? CALL((gpu)->nvml, name, (gpu)->handle, ##__VA_ARGS__)               \
                                       : STATUS_UNSUPPORTED)

/* Returns STATUS, the result of a call about GPU, after noting in GPU any fault or error that it shows. */
unsigned nvml_note_fault(NvmlGpu *gpu, unsigned status);

/* NVML's own words for STATUS. */
const char *nvml_explain(const Nvml *nvml, unsigned status);
