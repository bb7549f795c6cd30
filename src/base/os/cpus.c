#include "base/os/cpus.h"

#include "base/os/cgroup.h"
#include "base/os/file.h"
#include "base/quantity.h"

#include <math.h>
#include <string.h>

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

/* Adds SIGN times each CPU's count of idle ticks, the fourth figure of its line, to TICKS. */
static void add_idle_ticks(double *ticks, double sign)
{
    g_autofree char *stat = file_read("/proc/stat", 16 * MIB, NULL, NULL);
    for (char *at = stat; at && (at = strstr(at, "\ncpu"));) {
        guint64 cpu = g_ascii_strtoull(at + strlen("\ncpu"), &at, 10);
        double idle = 0;
        for (int column = 0; column < 4; column++)
            idle = g_ascii_strtod(at, &at);
        if (cpu < CPUS_MOST)
            ticks[cpu] += sign * idle;
    }
}

/* Ties go to the first CPU from the one that we are running on, so that two jobs that start together seldom
 * choose the same CPUs. */
CpuSet cpuset_idlest(int count)
{
    g_autofree double *idle = g_new0(double, CPUS_MOST);
    add_idle_ticks(idle, -1);
    g_usleep(G_USEC_PER_SEC / 10);
    add_idle_ticks(idle, 1);
    CpuSet left = cpuset_allowed(), chosen = { 0 };
    int here = sched_getcpu();
    for (count = MIN(count, cpuset_count(&left)); count > 0; count--) {
        int best = -1;
        for (int i = 0; i < CPUS_MOST; i++) {
            int cpu = (MAX(here, 0) + i) % CPUS_MOST;
            /* One tick may be rounding. */
            if (cpuset_has(&left, cpu) && (best < 0 || idle[cpu] > idle[best] + 1))
                best = cpu;
        }
        CPU_CLR_S(best, sizeof left, left.parts);
        CPU_SET_S(best, sizeof chosen, chosen.parts);
    }
    return chosen;
}

int cpus_usable(void)
{
    CpuSet allowed = cpuset_allowed();
    return (int)fmax(1, fmin(cpuset_count(&allowed), ceil(cgroup_cpu_quota(""))));
}
