/* The rules for CPUs that are offline, and for NUMA nodes that lack memory. */
#include "base/os/cpus.h"
#include "base/quantity.h"
#include "base/text.h"
#include "check/health/host.h"

#include <math.h>

#define CPUS "/sys/devices/system/cpu"
#define NUMA_NODES "/sys/devices/system/node"

/* The kernel and the firmware reserve a few GiB of the first NUMA node. One missing DIMM in 24 is a little
 * over 4%. */
#define LEAST_SHORTFALL (4 * 0x1p30)
#define LEAST_SHORTFALL_SHARE 0.04

#define CHECK_DIMMS                                                                                          \
    "unless it was built so, compare 'dmidecode -t memory' with the order, and reseat the DIMMs"

static int count_cpus(const char *list)
{
    CpuSet set;
    return list && *list && cpuset_parse(list, &set, NULL) ? cpuset_count(&set) : 0;
}

static int cpus_of(const Snapshot *snapshot, const char *numa_node)
{
    return count_cpus(snapshot_text(snapshot, NUMA_NODES "/%s/cpulist", numa_node));
}

static double memory_of(const Snapshot *snapshot, const char *numa_node)
{
    const char *total =
        strstr(snapshot_text(snapshot, NUMA_NODES "/%s/meminfo", numa_node) ?: "", "MemTotal:");
    return total ? 1024 * g_ascii_strtod(total + strlen("MemTotal:"), NULL) : NAN;
}

/* Whether the offline CPUs are just SMT threads that were switched off. A core has two threads, or on POWER
 * up to eight, of which any number may be left on. */
static bool smt_explains(const char *control, int present, int online)
{
    if (text_is(control, "off") || text_is(control, "forceoff"))
        return 2 * online >= present || 4 * online == present || 8 * online == present;
    return control && g_ascii_isdigit(*control) && 8 * online % present == 0;
}

static void judge_offline(const Inspection *inspection, const GPtrArray *numa_nodes)
{
    const Snapshot *now = inspection->now;
    int present = count_cpus(snapshot_text(now, CPUS "/present")), in_nodes = 0;
    EACH(const char, name, numa_nodes)
        in_nodes += cpus_of(now, name);
    /* LXCFS shows a container only its own CPUs as online, and leaves the NUMA nodes as they are. */
    int listed = count_cpus(snapshot_text(now, CPUS "/online")), online = MAX(listed, in_nodes);
    const char *control = snapshot_text(now, CPUS "/smt/control");
    if (online <= 0 || online >= present || smt_explains(control, present, online))
        return;
    bool may_be_smt = (!control || text_is(control, "notimplemented")) && present % online == 0;
    inspection_note(
        inspection, LAYER_HARDWARE, may_be_smt ? HEALTH_WARN : HEALTH_FAIL,
        "unless that is meant, bring them back with 'chcpu -e'; the kernel log says why one did not start",
        "%d of its %d CPUs %s offline", present - online, present, present - online == 1 ? "is" : "are");
}

/* A NUMA node without CPUs is the memory of a GPU or an expander, and is left out. */
static void judge_balance(const Inspection *inspection, const GPtrArray *numa_nodes)
{
    const char *poorest = NULL, *richest = NULL;
    double least = INFINITY, most = 0;
    EACH(const char, name, numa_nodes) {
        double memory = memory_of(inspection->now, name);
        if (isnan(memory) || cpus_of(inspection->now, name) == 0)
            continue;
        poorest = memory < least ? name : poorest;
        richest = memory > most ? name : richest;
        least = fmin(least, memory);
        most = fmax(most, memory);
    }
    if (!richest || !poorest)
        return;
    if (least == 0)
        inspection_note(inspection, LAYER_MEMORY, HEALTH_WARN, CHECK_DIMMS, "NUMA %s has CPUs and no memory",
                        poorest);
    else if (most - least > fmax(LEAST_SHORTFALL, LEAST_SHORTFALL_SHARE * most))
        inspection_note(inspection, LAYER_MEMORY, HEALTH_WARN, CHECK_DIMMS,
                        "NUMA %s has %s of memory, and %s has %s", poorest, bytes_rounded(least).text,
                        richest, bytes_rounded(most).text);
}

void host_judge_cpus(const Inspection *inspection)
{
    const GPtrArray *numa_nodes = snapshot_list(inspection->now, NUMA_NODES);
    judge_offline(inspection, numa_nodes);
    judge_balance(inspection, numa_nodes);
}
