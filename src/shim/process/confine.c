#include "shim/process/confine.h"

#include "base/os/small-files.h"
#include "base/os/sysroot.h"
#include "shim/protocol.h"

#include <sched.h>
#include <stdlib.h>

enum { PAGE_SLACK = 65536 };
#define CPU_SLACK 0.00099 /* Kubernetes counts in thousandths */

static bool lists(const char *commas, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = commas; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (strncmp(at, name, length) == 0 && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

/* Where our cgroup for one controller is. */
typedef struct {
    char top[PATH_MAX]; /* the mount point of its hierarchy */
    char own[PATH_MAX]; /* its path below the mount point */
} Cgroup;

static Cgroup cgroup_find(const char *root, const char *controller)
{
    char lines[8192], *rest = lines, *line;
    const char *hierarchy = "", *own = "";
    read_small(lines, sizeof lines, "%s/proc/self/cgroup", root);
    while (!*hierarchy && (line = strsep(&rest, "\n"))) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || lists(controllers, controller))) {
            hierarchy = *controllers ? controller : "";
            own = line;
        }
    }
    Cgroup group;
    snprintf(group.top, sizeof group.top, "%s/sys/fs/cgroup/%s", root, hierarchy);
    snprintf(group.own, sizeof group.own, "%s", own);
    return group;
}

/* Changes GROUP to its parent. Returns false at the top of the hierarchy, which in a container may be our own
 * group. */
static bool cgroup_ascend(Cgroup *group)
{
    char *end = strrchr(group->own, '/');
    if (end)
        *end = '\0';
    return end;
}

/* Reads FILE of GROUP or of its nearest ancestor that has it. In v2, a group has a controller's files only if
 * its parent enables the controller; otherwise its usage is charged to the parent. */
static bool read_nearest(Cgroup *group, const char *file, char *text, size_t size)
{
    while (!read_small(text, size, "%s%s/%s", group->top, group->own, file))
        if (!cgroup_ascend(group))
            return false;
    return true;
}

bool cgroup_read(const char *controller, const char *file, char *text, size_t size)
{
    Cgroup group = cgroup_find("", controller);
    return read_nearest(&group, file, text, size);
}

/* The number that TEXT starts with. "max", -1 and the empty text all give 0. */
static double limit_in(const char *text)
{
    double value = strtod(text, NULL);
    return value > 0 && value < 0x1p62 ? value : 0;
}

static double cpu_quota_of(const Cgroup *group)
{
    char quota[64], period[64];
    if (read_small(quota, sizeof quota, "%s%s/cpu.max", group->top, group->own) && strchr(quota, ' '))
        return limit_in(quota) / strtod(strchr(quota, ' '), NULL);
    read_small(quota, sizeof quota, "%s%s/cpu.cfs_quota_us", group->top, group->own);
    return limit_in(quota) &&
                   read_small(period, sizeof period, "%s%s/cpu.cfs_period_us", group->top, group->own)
               ? limit_in(quota) / strtod(period, NULL)
               : 0;
}

static double memory_limit_of(const Cgroup *group)
{
    char text[64];
    if (!read_small(text, sizeof text, "%s%s/memory.max", group->top, group->own))
        read_small(text, sizeof text, "%s%s/memory.limit_in_bytes", group->top, group->own);
    return limit_in(text);
}

/* The limits on our cgroup and its ancestors. Both numbers are 0 if there is no limit. */
typedef struct {
    double nearest, tightest;
    Cgroup binding; /* the nearest group with the tightest limit, or else ours */
} CgroupLimits;

/* Looks upwards, because Slurm sets its limits a level or two above a task's cgroup. */
static CgroupLimits cgroup_limits(const char *root, const char *controller,
                                  double (*limit_of)(const Cgroup *))
{
    Cgroup group = cgroup_find(root, controller);
    CgroupLimits found = { .binding = group };
    do {
        double limit = limit_of(&group);
        found.nearest = found.nearest ? found.nearest : limit;
        if (limit && (!found.tightest || limit < found.tightest)) {
            found.tightest = limit;
            found.binding = group;
        }
    } while (cgroup_ascend(&group));
    return found;
}

bool cgroup_read_throttling(char *text, size_t size)
{
    CgroupLimits limits = cgroup_limits("", "cpu", cpu_quota_of);
    return read_nearest(&limits.binding, "cpu.stat", text, size);
}

static int allowed_count(void)
{
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof set, set) == 0 ? CPU_COUNT_S(sizeof set, set) : 0;
}

double limits_usable_cpus(void)
{
    double quota = cgroup_limits(sysroot(), "cpu", cpu_quota_of).tightest, allowed = allowed_count();
    return quota && quota < allowed ? quota : allowed;
}

double limits_usable_memory(void)
{
    double limit = cgroup_limits(sysroot(), "memory", memory_limit_of).tightest,
           all = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return limit && limit < all ? limit : all;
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

/* systemd keeps a quota in whole percent of a CPU, so runc and crun round it up before they hand it over. */
static bool is_rounded_for_systemd(double wanted, double quota)
{
    long microseconds = (long)(wanted * 1e6 + 0.5), percent = (microseconds + 9999) / 10000;
    double error = quota - (double)percent / 100;
    return error > -1e-5 && error < 1e-5;
}

const char *limits_unmet(const Limits *wanted, char *why, size_t size)
{
    if (wanted->cpus) {
        /* Kubernetes' static CPU manager gives whole CPUs in place of a quota. */
        double quota = cgroup_limits("", "cpu", cpu_quota_of).nearest;
        bool whole = allowed_count() == wanted->cpus && (!quota || quota >= wanted->cpus);
        if (!whole && !is_rounded_for_systemd(wanted->cpus, quota) &&
            differs("CPUs", wanted->cpus, quota, CPU_SLACK, why, size))
            return UNMET_CPUS;
    }
    if (wanted->memory) {
        double limit = cgroup_limits("", "memory", memory_limit_of).nearest;
        if (differs("bytes of memory", wanted->memory, limit, PAGE_SLACK, why, size))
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

/* The next two functions add 1 to their figure, because cgroup_limits takes 0 to mean that a group has
 * none. */
static double limit_hits_of(const Cgroup *group)
{
    char text[512];
    if (!memory_limit_of(group))
        return 0;
    if (read_small(text, sizeof text, "%s%s/memory.failcnt", group->top, group->own))
        return 1 + strtod(text, NULL);
    read_small(text, sizeof text, "%s%s/memory.events", group->top, group->own);
    const char *count = strstr(text, "\nmax ");
    return count ? 1 + strtod(count + strlen("\nmax "), NULL) : 0;
}

static double swap_limit_of(const Cgroup *group)
{
    char text[64];
    if (read_small(text, sizeof text, "%s%s/memory.swap.max", group->top, group->own))
        return strncmp(text, "max", 3) == 0 ? 0 : 1 + strtod(text, NULL);
    read_small(text, sizeof text, "%s%s/memory.memsw.limit_in_bytes", group->top, group->own);
    return limit_in(text) ? 1 + limit_in(text) - memory_limit_of(group) : 0;
}

SwapCounts limits_swap_counts(void)
{
    SwapCounts counts = { cgroup_limits("", "memory", limit_hits_of).nearest, 0 };
    char path[PATH_MAX], line[128];
    snprintf(path, sizeof path, "%s/proc/vmstat", sysroot());
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "pswpout ", 8) == 0 || strncmp(line, "zswpout ", 8) == 0)
            counts.pages_out += strtod(line + 8, NULL);
    if (file)
        fclose(file);
    return counts;
}

/* Only the newest kernels count swapped pages for each cgroup, so two signs are required together. The file
 * cache alone can reach the limit, and other work alone can make the machine swap. */
bool limits_escaped_to_swap(const SwapCounts *before)
{
    SwapCounts now = limits_swap_counts();
    double allowed = cgroup_limits("", "memory", swap_limit_of).tightest;
    return now.limit_hits > before->limit_hits && now.pages_out > before->pages_out &&
           (!allowed || allowed > PAGE_SLACK);
}
