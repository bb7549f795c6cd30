#include "workloads/common/placement.h"

#include <limits.h>
#include <sched.h>

/* Picks one of the NUMA nodes that are local to SHARE: the one that this process started on, or else the
 * first. */
static hwloc_obj_t node_for(hwloc_topology_t topology, hwloc_const_cpuset_t share)
{
    int here = sched_getcpu();
    hwloc_obj_t first = NULL;
    for (hwloc_obj_t node = NULL; (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
        if (!hwloc_bitmap_intersects(node->cpuset, share))
            continue;
        if (here >= 0 && hwloc_bitmap_isset(share, here) && hwloc_bitmap_isset(node->cpuset, here))
            return node;
        first = first ? first : node;
    }
    return first;
}

/* Second-level caches count too, because on many CPUs the third level holds only what they have evicted. A
 * thread fills one cache of each level, even if it may move among several. */
static size_t cache_of(const Placement *placement)
{
    size_t total = 0;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < placement->threads; i++) {
        hwloc_obj_t above = hwloc_get_pu_obj_by_os_index(placement->topology,
                                                         (unsigned)hwloc_bitmap_first(placement->cpus[i]));
        for (; above; above = above->parent)
            if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.depth > 1 &&
                g_hash_table_add(seen, above))
                total += above->attr->cache.size;
    }
    return total;
}

static bool load_allowed(hwloc_topology_t topology)
{
    if (hwloc_topology_load(topology) != 0)
        return false;
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    bool done = hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) != 0 ||
                hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) == 0;
    hwloc_bitmap_free(allowed);
    return done;
}

Placement *placement_new(int threads, Error **err)
{
    /* Plug-ins find I/O devices, slowly; one of them would start the OpenCL and CUDA drivers. */
    g_setenv("HWLOC_PLUGINS_PATH", "", FALSE);
    g_autoptr(Placement) placement = g_new0(Placement, 1);
    placement->threads = threads;
    placement->cpus = g_new0(hwloc_cpuset_t, threads);
    placement->nodes = g_new0(hwloc_obj_t, threads);
    if (hwloc_topology_init(&placement->topology) != 0 || !load_allowed(placement->topology)) {
        error_errno(err, "hwloc cannot read this machine's topology");
        error_hint(err, "see what lstopo says; /sys must be mounted");
        return NULL;
    }
    hwloc_obj_t root = hwloc_get_root_obj(placement->topology);
    hwloc_distrib(placement->topology, &root, 1, placement->cpus, (unsigned)threads, INT_MAX, 0);
    for (int i = 0; i < threads; i++) {
        hwloc_cpuset_t share = placement->cpus[i];
        hwloc_obj_t node = node_for(placement->topology, share);
        if (node)
            hwloc_bitmap_and(share, share, node->cpuset);
        /* Some sockets have no memory of their own. */
        placement->nodes[i] = node ? node : hwloc_get_obj_by_type(placement->topology, HWLOC_OBJ_NUMANODE, 0);
    }
    placement->cache = cache_of(placement);
    return g_steal_pointer(&placement);
}

void placement_free(Placement *placement)
{
    if (!placement)
        return;
    for (int i = 0; i < placement->threads; i++)
        hwloc_bitmap_free(placement->cpus[i]);
    if (placement->topology)
        hwloc_topology_destroy(placement->topology);
    g_free(placement->cpus);
    g_free(placement->nodes);
    g_free(placement);
}

bool placement_bind(const Placement *placement, int thread)
{
    return hwloc_set_cpubind(placement->topology, placement->cpus[thread], HWLOC_CPUBIND_THREAD) == 0;
}

Placed placement_locate(const Placement *placement, int thread, const void *start, size_t size)
{
    hwloc_nodeset_t found = hwloc_bitmap_alloc();
    Placed placed = PLACED_UNKNOWN; /* a container's seccomp profile may forbid the question */
    if (hwloc_topology_is_thissystem(placement->topology) &&
        hwloc_get_area_memlocation(placement->topology, start, size, found, HWLOC_MEMBIND_BYNODESET) == 0 &&
        !hwloc_bitmap_iszero(found))
        placed = hwloc_bitmap_isequal(found, placement->nodes[thread]->nodeset) ? PLACED_LOCALLY
                                                                                : PLACED_ELSEWHERE;
    hwloc_bitmap_free(found);
    return placed;
}
