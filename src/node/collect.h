/* Has the shim take a snapshot of this machine. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *root;    /* as for sysroot */
    double seconds;      /* for a driver or a tool to answer */
    bool quick;          /* the tools of the disks and the chassis get less than a second */
    bool skip_gpu_tools; /* the caller asks the GPUs' driver itself */
} CollectRequest;

/* The text of the snapshot, which the caller frees. */
char *collect_snapshot(const CollectRequest *request, Error **err);
