#include "tune/governor.h"

#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"

#include <fcntl.h>
#include <glob.h>

#define CPUS "%s/sys/devices/system/cpu/"

bool tune_set_governor(int cpu, const char *name, Error **err)
{
    g_autofree char *path = g_strdup_printf(CPUS "cpu%d/cpufreq/scaling_governor", sysroot(), cpu);
    g_autofree char *before = file_value("%s", path);
    if (text_is(before, name))
        return true;
    auto_fd int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (fd < 0 || !file_write_all(fd, name, strlen(name))) {
        error_errno(err, "cannot set the governor of CPU %d to %s", cpu, name);
        g_autofree char *known = file_value(CPUS "cpu%d/cpufreq/scaling_available_governors", sysroot(), cpu);
        return fd < 0 ? error_hint(err, "that needs root, and a /sys that is not read-only")
                      : error_hint(err, "its governors are: %s", known ? known : "unknown");
    }
    g_autofree char *found = file_value("%s", path);
    if (text_is(found, name))
        return true;
    error_set(err, "the governor of CPU %d is still %s, not %s", cpu, found ? found : "unknown", name);
    return error_hint(err, "stop whatever else manages it, such as tuned or power-profiles-daemon");
}

/* CPUs may share one governor, so all are read before any is set. */
bool tune_governors(const char *governor, TuneChanges *changes, GPtrArray *settings, Error **err)
{
    g_autofree char *pattern = g_strdup_printf(CPUS "cpu[0-9]*/cpufreq/scaling_governor", sysroot());
    size_t number_at = (size_t)(g_strrstr(pattern, "[0-9]") - pattern);
    guint first = changes->list->len;
    int count = 0;
    glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        /* The governor of a CPU that is offline cannot be read. */
        g_autofree char *before = file_value("%s", found.gl_pathv[i]);
        count += before != NULL;
        if (!before || text_is(before, governor))
            continue;
        TuneChange *change = tune_changes_add(changes, "governor");
        change->cpu = (int)g_ascii_strtoll(found.gl_pathv[i] + number_at, NULL, 10);
        change->before.text = g_intern_string(before);
    }
    globfree(&found);
    if (count == 0) {
        error_set(err, "cannot set the governor: this machine has no CPU frequency control");
        return error_hint(err, "virtual machines seldom have any; remove tune.governor");
    }
    if (!tune_changes_save(changes, err))
        return false;
    for (guint i = first; i < changes->list->len; i++)
        if (!tune_set_governor(((const TuneChange *)changes->list->pdata[i])->cpu, governor, err))
            return false;
    TuneSetting *setting = tune_settings_add(settings, "governor");
    setting->value.text = governor;
    setting->cpus = count;
    return true;
}
