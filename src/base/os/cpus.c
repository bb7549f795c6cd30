#include "base/os/cpus.h"

#include "base/os/cgroup.h"
#include "base/quantity.h"

#include <math.h>

static bool add_range(const char *range, CpuSet *set)
{
    g_auto(GStrv) ends = g_strsplit(range, "-", 2);
    long first, last;
    if (!ends[0] || !count_parse(g_strstrip(ends[0]), 0, CPUS_MOST - 1, &first, NULL) ||
        !count_parse(g_strstrip(ends[ends[1] != NULL]), first, CPUS_MOST - 1, &last, NULL))
        return false;
    for (long cpu = first; cpu <= last; cpu++)
        CPU_SET_S(cpu, sizeof *set, set->parts);
    return true;
}

bool cpuset_parse(const char *list, CpuSet *out, Error **err)
{
    g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
    bool valid = *ranges;
    *out = (CpuSet){ 0 };
    for (char **range = ranges; valid && *range; range++)
        valid = add_range(*range, out);
    if (valid)
        return true;
    error_set(err, "expected a list of CPU numbers below %d, found '%.40s'", CPUS_MOST, list);
    return error_hint(err, "write it like 0 or \"0-3,8\"");
}

bool cpuset_has(const CpuSet *set, int cpu)
{
    return CPU_ISSET_S(cpu, sizeof *set, set->parts);
}

char *cpuset_format(const CpuSet *set)
{
    GString *out = g_string_new(NULL);
    for (int cpu = 0; cpu < CPUS_MOST; cpu++) {
        if (!cpuset_has(set, cpu))
            continue;
        if (cpu == 0 || !cpuset_has(set, cpu - 1))
            g_string_append_printf(out, "%s%d", out->len ? "," : "", cpu);
        else if (!cpuset_has(set, cpu + 1))
            g_string_append_printf(out, "-%d", cpu);
    }
    return g_string_free(out, FALSE);
}

int cpuset_count(const CpuSet *set)
{
    return CPU_COUNT_S(sizeof *set, set->parts);
}

CpuSet cpuset_allowed(void)
{
    CpuSet set = { 0 };
    if (sched_getaffinity(0, sizeof set, set.parts) != 0)
        CPU_SET_S(0, sizeof set, set.parts);
    return set;
}

int cpus_usable(void)
{
    CpuSet allowed = cpuset_allowed();
    return (int)fmax(1, fmin(cpuset_count(&allowed), ceil(cgroup_cpu_quota(""))));
}
