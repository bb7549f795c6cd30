/* Where each thread runs, so that no two crowd one core and what each touches stays on its NUMA node. */
#pragma once

#include "base/error.h"

#include <hwloc.h>

typedef struct {
    hwloc_topology_t topology; /* of the CPUs that we may use */
    int threads;
    hwloc_cpuset_t *cpus; /* for each thread: its share of the machine, within one node */
    hwloc_obj_t *nodes;   /* for each thread */
    size_t cache;         /* bytes in the outer caches of those CPUs; 0 if unknown */
} Placement;

/* Spreads THREADS evenly over the nodes, then their caches, then their cores. A thread is not tied to one
 * CPU unless there is none to spare, so that copies of this program do not all choose the same one. */
Placement *placement_new(int threads, Error **err);
void placement_free(Placement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Placement, placement_free)

typedef enum { PLACED_UNKNOWN, PLACED_LOCALLY, PLACED_ELSEWHERE } Placed;

/* Binds the calling thread. Returns false if the system refuses. */
bool placement_bind(const Placement *placement, int thread);

/* Asks the kernel whether the pages of an area are on the node of THREAD. */
Placed placement_locate(const Placement *placement, int thread, const void *start, size_t size);
