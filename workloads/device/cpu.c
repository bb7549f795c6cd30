/* The CPU as a device: only its description. */
#include "base/os/cgroup.h"
#include "base/os/cpus.h"
#include "base/os/file.h"
#include "workloads/device/driver.h"

#include <math.h>
#include <sys/utsname.h>

/* The first value of KEY in CPUINFO, or NULL. */
static char *field(const char *cpuinfo, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("^%s\\s*: *(\\S.*?) *$", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, cpuinfo, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static char *model_name(void)
{
    g_autofree char *cpuinfo = file_read("/proc/cpuinfo", 64 * MIB, NULL, NULL);
    if (!cpuinfo)
        return g_strdup("unknown CPU");
    char *name = field(cpuinfo, "model name");
    if (name)
        return name;
    /* Arm's kernel gives numbers alone. */
    g_autofree char *maker = field(cpuinfo, "CPU implementer");
    g_autofree char *part = field(cpuinfo, "CPU part");
    return maker && part ? g_strdup_printf("Arm implementer %s part %s", maker, part)
                         : g_strdup("unknown CPU");
}

static bool list(G_GNUC_UNUSED int threads, GArray *found, Error **err)
{
    struct utsname system;
    if (uname(&system) != 0)
        return error_errno(err, "uname");
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    DeviceInfo info = {
        .type = "cpu",
        .units = cpus_usable(),
        .memory = (size_t)fmin(installed, cgroup_memory_limit("")),
        .fp64 = true,
    };
    g_autofree char *name = model_name();
    g_strlcpy(info.name, name, sizeof info.name);
    g_strlcpy(info.platform, system.machine, sizeof info.platform);
    g_array_append_val(found, info);
    return true;
}

const Driver driver_cpu = { .list = list };
