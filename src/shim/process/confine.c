#include "shim/process/confine.h"

#include "base/os/small-files.h"
#include "shim/protocol.h"

#include <sched.h>
#include <stdlib.h>

enum { PAGE_SLACK = 65536 };

static bool lists(const char *commas, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = commas; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (strncmp(at, name, length) == 0 && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

bool cgroup_read(const char *controller, const char *file, char *text, size_t size)
{
    char lines[8192], *rest = lines, *line;
    const char *hierarchy = "", *own = "";
    read_small(lines, sizeof lines, "/proc/self/cgroup");
    while (!*hierarchy && (line = strsep(&rest, "\n"))) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || lists(controllers, controller))) {
            hierarchy = *controllers ? controller : "";
            own = line;
        }
    }
    /* A container may have its own group mounted as the top of the hierarchy. */
    return read_small(text, size, "/sys/fs/cgroup/%s%s/%s", hierarchy, own, file) ||
           read_small(text, size, "/sys/fs/cgroup/%s/%s", hierarchy, file);
}

/* The number that a file starts with. "max", -1 and an absent file all give 0. */
static double cgroup_number(const char *controller, const char *file)
{
    char text[64];
    double value = cgroup_read(controller, file, text, sizeof text) ? strtod(text, NULL) : 0;
    return value > 0 && value < 0x1p62 ? value : 0;
}

static double cpu_quota(void)
{
    char text[64];
    if (cgroup_read("cpu", "cpu.max", text, sizeof text) && strchr(text, ' '))
        return strtod(text, NULL) / strtod(strchr(text, ' '), NULL);
    double period = cgroup_number("cpu", "cpu.cfs_period_us");
    return period ? cgroup_number("cpu", "cpu.cfs_quota_us") / period : 0;
}

/* Looks upwards for the nearest limit, because Slurm sets it on the step's cgroup, a level or two above the
 * task's. */
static double memory_limit(void)
{
    static const char *const files[] = { "memory.max",       "memory.limit_in_bytes",
                                         "../memory.max",    "../memory.limit_in_bytes",
                                         "../../memory.max", NULL };
    double limit = 0;
    for (const char *const *file = files; !limit && *file; file++)
        limit = cgroup_number("memory", *file);
    return limit;
}

static int allowed_count(void)
{
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof set, set) == 0 ? CPU_COUNT_S(sizeof set, set) : 0;
}

static bool differs(const char *what, double wanted, double found, double slack, char *why, size_t size)
{
    if (found && found >= wanted - slack && found <= wanted + slack)
        return false;
    char seen[32] = "none";
    if (found)
        snprintf(seen, sizeof seen, "%.12g", found);
    snprintf(why, size, "a limit of %.12g %s was asked for, but inside there is %s", wanted, what, seen);
    return true;
}

const char *limits_unmet(const Limits *wanted, char *why, size_t size)
{
    if (wanted->cpus) {
        /* Kubernetes' static CPU manager gives whole CPUs in place of a quota. */
        double quota = cpu_quota();
        if ((quota || allowed_count() != wanted->cpus) &&
            differs("CPUs", wanted->cpus, quota, 0.001, why, size))
            return UNMET_CPUS;
    }
    if (wanted->memory) {
        if (differs("bytes of memory", wanted->memory, memory_limit(), PAGE_SLACK, why, size))
            return UNMET_MEMORY;
    }
    if (!wanted->cpuset)
        return NULL;
    static const char label[] = "Cpus_allowed_list:\t";
    char status[16384],
        *list = read_small(status, sizeof status, "/proc/self/status") ? strstr(status, label) : NULL;
    list = list ? list + sizeof label - 1 : NULL;
    const char *found = list ? strsep(&list, "\n") : "unknown";
    snprintf(why, size, "the cpuset %.100s was asked for, but inside it is %.100s", wanted->cpuset, found);
    return strcmp(found, wanted->cpuset) == 0 ? NULL : UNMET_CPUSET;
}

void limits_pin(const char *list)
{
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE] = { 0 };
    for (char *end; *list; list = end + (*end != '\0')) {
        long cpu = strtol(list, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : cpu;
        for (; cpu <= last && cpu < MOST_CPUS; cpu++)
            CPU_SET_S(cpu, sizeof set, set);
    }
    sched_setaffinity(0, sizeof set, set); /* limits_unmet finds out whether it worked */
}

void limits_take(int first, double count)
{
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE] = { 0 };
    sched_getaffinity(0, sizeof set, set);
    for (int cpu = 0, place = -first; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof set, set) && (++place <= 0 || place > count))
            CPU_CLR_S(cpu, sizeof set, set);
    sched_setaffinity(0, sizeof set, set);
}

static void move_to(const char *dir)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cgroup.procs", dir);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        dprintf(fd, "0");
        close(fd);
    }
}

void groups_join(const Groups *groups)
{
    for (int i = 0; i < groups->count; i++)
        move_to(groups->made[i]);
}

void groups_leave(const Groups *groups)
{
    for (int i = 0; i < groups->count; i++) {
        move_to(groups->home[i]);
        rmdir(groups->made[i]);
    }
}

long limits_oom_kills(void)
{
    char text[512];
    bool found = cgroup_read("memory", "memory.events", text, sizeof text) ||
                 cgroup_read("memory", "memory.oom_control", text, sizeof text);
    const char *count = found ? strstr(text, "oom_kill ") : NULL;
    return count ? strtol(count + strlen("oom_kill "), NULL, 10) : 0;
}
