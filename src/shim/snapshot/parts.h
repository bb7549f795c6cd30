/* The parts of a snapshot, each of which has a source file of its own. Each function starts tasks
 * (tasks.h). */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *root; /* as for sysroot */
    /* The path of seatrial, which queries a GPU's driver where the vendor's tool is missing; or NULL. */
    const char *seatrial;
    double seconds;      /* for a driver to answer */
    double tool_seconds; /* for the tools of disks and of the chassis */
    bool skip_gpu_tools; /* the caller asks the driver itself */
} CollectOptions;

void collect_files(const CollectOptions *options);
void collect_kernel_log(const CollectOptions *options);
void collect_mounts(const CollectOptions *options);
void collect_tools(const CollectOptions *options);
