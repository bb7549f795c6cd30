/* The parts of a snapshot, a file for each. Each function starts tasks. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *root;     /* as for sysroot */
    const char *seatrial; /* that program, to ask a GPU's driver where its maker's tool is missing; or NULL */
    double seconds;       /* for a driver to answer */
    double tool_seconds;  /* for the tools of disks and of the chassis */
    bool skip_gpu_tools;  /* the caller asks the driver itself */
} CollectOptions;

void collect_files(const CollectOptions *options);
void collect_kernel_log(const CollectOptions *options);
void collect_mounts(const CollectOptions *options);
void collect_tools(const CollectOptions *options);
