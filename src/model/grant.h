/* What an attempt really got, as its shim read it back from inside. In JSON it is
 *
 *   {"cpus": 2, "memory": BYTES, "gpus": 1, "gpus_present": 8, "gpu_uuids": ["GPU-..."]}
 *
 * of which the last three may be absent. */
#pragma once

#include "base/data/json-struct.h"

typedef struct {
    double cpus;            /* the CPUs that it could run on, or its quota if that was less */
    double memory;          /* the machine's, or its limit if that was less */
    int gpus;               /* how many GPUs it could use; -1 if it asked for none */
    int gpus_present;       /* how many GPUs its machine showed in any way; -1 if that was not checked */
    const char **gpu_uuids; /* interned, one for each of GPUS; NULL unless all are known */
} Grant;

void grant_free(Grant *grant);

/* For a member that is a Grant *, which the struct then owns. */
extern const JsonType json_as_grant;

typedef struct {
    double least, most;
} Extent;

/* The least and the most that some attempts got. A figure is NaN if none of the attempts recorded it. */
typedef struct {
    Extent cpus, memory, gpus;
} GrantRange;

extern const GrantRange grant_range_empty;

void grant_range_add(GrantRange *range, const Grant *grant); /* GRANT may be NULL */
