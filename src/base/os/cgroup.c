#include "base/os/cgroup.h"

#include "base/os/file.h"
#include "base/text.h"

#include <math.h>
#include <unistd.h>

#define V2_MOUNT "/sys/fs/cgroup" /* the only place where systemd has it */

static bool lists(const char *commas, const char *name)
{
    g_auto(GStrv) names = g_strsplit(commas, ",", -1);
    return g_strv_contains((const char *const *)names, name);
}

static char **read_lines(const char *root, const char *path)
{
    g_autofree char *text = file_value("%s%s", root, path);
    return g_strsplit(text ? text : "", "\n", -1);
}

/* Returns this process's path in CONTROLLER's hierarchy. On a hybrid system, v1 takes precedence over v2. */
static char *own_path(const char *root, const char *controller, bool *v1)
{
    g_auto(GStrv) lines = read_lines(root, "/proc/self/cgroup");
    char *path = NULL;
    *v1 = false;
    for (char **line = lines; *line && !*v1; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        if (g_strv_length(parts) == 3 && ((*v1 = lists(parts[1], controller)) || !*parts[1])) {
            g_free(path);
            path = g_strdup(parts[2]);
        }
    }
    return path;
}

char *cgroup_directory(const char *root, const char *controller, int *mount)
{
    bool v1;
    g_autofree char *path = own_path(root, controller, &v1);
    g_auto(GStrv) lines = read_lines(root, "/proc/self/mountinfo");
    char *directory = NULL;
    for (char **line = lines; path && *line; line++) {
        /* id parent device top point options... - type source options */
        g_auto(GStrv) fields = g_strsplit(*line, " ", -1);
        guint n = g_strv_length(fields);
        if (n < 9 || !text_is(fields[n - 3], v1 ? "cgroup" : "cgroup2") ||
            (v1 && !lists(fields[n - 1], controller)))
            continue;
        /* A container may have only its own part of the hierarchy mounted. */
        g_autofree char *top = g_strcompress(fields[3]), *point = g_strcompress(fields[4]);
        size_t skip = text_is(top, "/") ? 0 : strlen(top);
        if (strncmp(path, top, skip) != 0 || (path[skip] && path[skip] != '/'))
            continue;
        g_free(directory); /* a later mount hides an earlier one */
        directory = g_strconcat(root, point, text_is(path + skip, "/") ? "" : path + skip, NULL);
        if (mount)
            *mount = (int)(strlen(root) + strlen(point));
    }
    return directory;
}

/* Word INDEX of a file as a limit. "max", -1 and v1's near-2^63 all mean none. */
static double read_limit(const char *directory, const char *name, guint index)
{
    g_autofree char *text = file_value("%s/%s", directory, name);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
    double value = index < g_strv_length(words) ? g_ascii_strtod(words[index], NULL) : 0;
    return value > 0 && value < 0x1p62 ? value : INFINITY;
}

/* If a file is absent, this divides infinity by infinity. fmin ignores the resulting NaN. */
static double cpu_quota_of(const char *dir)
{
    return fmin(read_limit(dir, "cpu.max", 0) / read_limit(dir, "cpu.max", 1),
                read_limit(dir, "cpu.cfs_quota_us", 0) / read_limit(dir, "cpu.cfs_period_us", 0));
}

static double memory_limit_of(const char *dir)
{
    return fmin(read_limit(dir, "memory.max", 0), read_limit(dir, "memory.limit_in_bytes", 0));
}

/* Returns the tightest limit of DIRECTORY and its ancestors up to the mount point, which is its first MOUNT
 * bytes. DIRECTORY is truncated on the way. */
static double tightest_from(char *directory, int mount, double (*limit_of)(const char *))
{
    double limit = INFINITY;
    for (char *end = directory ? strchr(directory, '\0') : NULL; end && end - directory >= mount;
         end = strrchr(directory, '/')) {
        *end = '\0';
        limit = fmin(limit, limit_of(directory));
    }
    return limit;
}

static double tightest(const char *root, const char *controller, double (*limit_of)(const char *))
{
    int mount = 0;
    g_autofree char *directory = cgroup_directory(root, controller, &mount);
    return tightest_from(directory, mount, limit_of);
}

double cgroup_cpu_quota(const char *root)
{
    return tightest(root, "cpu", cpu_quota_of);
}

double cgroup_memory_limit(const char *root)
{
    return tightest(root, "memory", memory_limit_of);
}

bool cgroup_offers(const char *directory, const char *controller)
{
    g_autofree char *offered = file_value("%s/cgroup.controllers", directory);
    return offered && lists(g_strdelimit(offered, " ", ','), controller);
}

char *cgroup_user_directory(const char *root)
{
    g_autofree char *directory = g_strdup_printf("%s" V2_MOUNT "/user.slice/user-%u.slice/user@%u.service",
                                                 root, geteuid(), geteuid());
    return access(directory, F_OK) == 0 ? g_steal_pointer(&directory) : NULL;
}

static double tightest_for_user(const char *root, double (*limit_of)(const char *))
{
    g_autofree char *directory = cgroup_user_directory(root);
    return tightest_from(directory, (int)(strlen(root) + strlen(V2_MOUNT)), limit_of);
}

double cgroup_user_cpu_quota(const char *root)
{
    return tightest_for_user(root, cpu_quota_of);
}

double cgroup_user_memory_limit(const char *root)
{
    return tightest_for_user(root, memory_limit_of);
}
