/* Gathers the facts about the machine that seatrial is on. */
#pragma once

#include "node/machine.h"

typedef struct {
    const char *root;      /* "" for the live system, or a recorded /proc, /sys and /dev */
    const char *directory; /* whose disk counts */
    bool gpus;
    bool thorough;  /* also what is too slow to do before every run: OpenCL, and every CPU's governor */
    double seconds; /* for each driver to answer */
} HostOptions;

Machine *host_gather(Pool *pool, const HostOptions *options);

/* What NVML says, for host_gather to read from a child process. It can hang. */
json_t *host_ask_nvml(void);
#define NVML_COMMAND "check-nvml"
