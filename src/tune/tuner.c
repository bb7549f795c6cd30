#include "base/data/decode.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "tune/record.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>

#define STATE_DIR "%s/run/seatrial"
#define CPUS "%s/sys/devices/system/cpu/"

/* The agent of a run that was just killed needs a moment to put things back. */
enum { LOCK_WAIT_S = 1, OWN_LOCK_WAIT_S = 30 };

static char *record_path(void)
{
    return g_strdup_printf(STATE_DIR "/tune.json", sysroot());
}

bool tune_is_on_record(void)
{
    g_autofree char *path = record_path();
    return access(path, F_OK) == 0;
}

static bool take_lock(Tuner *tuner, const char *run, bool *busy, Error **err)
{
    g_autofree char *dir = g_strdup_printf(STATE_DIR, sysroot()),
                    *path = g_build_filename(dir, "tune.lock", NULL);
    if (g_mkdir_with_parents(dir, 0755) != 0 ||
        (tuner->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) < 0) {
        error_errno(err, "cannot write in %s", dir);
        return error_hint(err, "changing clocks and limits needs root");
    }
    for (double start = clock_now(); flock(tuner->lock, LOCK_EX | LOCK_NB) != 0; g_usleep(20000)) {
        if (errno != EWOULDBLOCK)
            return error_errno(err, "cannot lock %s", path);
        g_autofree char *owner = file_value("%s", path);
        if (clock_now() - start < (run && text_is(owner, run) ? OWN_LOCK_WAIT_S : LOCK_WAIT_S))
            continue;
        *busy = true;
        error_set(err, "another run (%s) holds this machine's settings", owner && *owner ? owner : "unknown");
        return error_hint(err, "wait for it to end; its process is `seatrial " HOLD_COMMAND "`");
    }
    return file_write(path, run ? run : "", 0600, err);
}

Tuner *tuner_open(const char *run, bool *busy, Error **err)
{
    g_autoptr(Tuner) tuner = g_new(Tuner, 1);
    *tuner = (Tuner){ .lock = -1, .path = record_path() };
    if (!take_lock(tuner, run, busy, err))
        return NULL;
    tuner->changes = tune_is_on_record() ? json_read_file(tuner->path, 16 * MIB, err) : json_array();
    if (json_is_array(tuner->changes))
        return g_steal_pointer(&tuner);
    if (tuner->changes)
        error_set(err, "%s is not a list of changes", tuner->path);
    error_hint(err, "reboot, or put the settings back by hand and remove that file");
    return NULL;
}

void tuner_close(Tuner *tuner)
{
    if (!tuner)
        return;
    nvml_close(tuner->nvml);
    json_decref(tuner->changes);
    fd_close(&tuner->lock);
    g_free(tuner->path);
    g_free(tuner);
}

bool tuner_save(const Tuner *tuner, Error **err)
{
    if (json_array_size(tuner->changes) == 0)
        return file_remove_tree(tuner->path, err);
    g_autofree char *text = json_format(tuner->changes, STYLE_PRETTY);
    return file_replace(tuner->path, text, err);
}

bool tuner_note(Tuner *tuner, json_t *change, Error **err)
{
    json_array_append_new(tuner->changes, change);
    return tuner_save(tuner, err);
}

static bool set_governor(int cpu, const char *name, Error **err)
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
static bool tune_cpus(Tuner *tuner, const char *governor, json_t *settings, Error **err)
{
    g_autofree char *pattern = g_strdup_printf(CPUS "cpu[0-9]*/cpufreq/scaling_governor", sysroot());
    size_t number_at = (size_t)(g_strrstr(pattern, "[0-9]") - pattern),
           first = json_array_size(tuner->changes);
    int count = 0;
    glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *before =
            file_value("%s", found.gl_pathv[i]); /* that of an offline CPU is unreadable */
        count += before != NULL;
        if (before && !text_is(before, governor))
            json_array_append_new(tuner->changes,
                                  json_pack("{ss si so}", "setting", "governor", "cpu",
                                            (int)g_ascii_strtoll(found.gl_pathv[i] + number_at, NULL, 10),
                                            "before", json_text(before)));
    }
    globfree(&found);
    if (count == 0) {
        error_set(err, "cannot set the governor: this machine has no CPU frequency control");
        return error_hint(err, "virtual machines seldom have any; remove tune.governor");
    }
    bool good = tuner_save(tuner, err);
    for (size_t i = first; good && i < json_array_size(tuner->changes); i++)
        good = set_governor((int)json_figure_at(json_array_get(tuner->changes, i), "cpu"), governor, err);
    json_array_append_new(settings,
                          json_pack("{ss ss si}", "setting", "governor", "value", governor, "cpus", count));
    return good;
}

bool tuner_apply(Tuner *tuner, const Tune *tune, json_t *settings, Error **err)
{
    return (!tune_sets_gpus(tune) || tune_gpus(tuner, tune, settings, err)) &&
           (!tune->governor || tune_cpus(tuner, tune->governor, settings, err));
}

static bool undo(Tuner *tuner, const json_t *change, Error **err)
{
    if (json_text_at(change, "gpu") && json_is_number(json_at(change, "before")))
        return tune_undo_gpu(tuner, change, err);
    if (json_is_integer(json_at(change, "cpu")) && json_text_at(change, "before"))
        return set_governor((int)json_integer_value(json_at(change, "cpu")), json_text_at(change, "before"),
                            err);
    return error_set(err, "a change on record is of no known kind");
}

/* Last first, so that persistence, which the others rely on, goes last. */
bool tuner_restore(Tuner *tuner, bool dry, json_t *lines, Error **err)
{
    g_autoptr(Error) first = NULL;
    for (size_t i = json_array_size(tuner->changes); i-- > 0;) {
        const json_t *change = json_array_get(tuner->changes, i);
        const char *gpu = json_text_at(change, "gpu"), *setting = json_text_at(change, "setting");
        g_autoptr(Error) failure = NULL;
        if (!dry && !undo(tuner, change, &failure)) {
            first = first ? first : g_steal_pointer(&failure);
            continue;
        }
        g_autofree char *cpu = g_strdup_printf("CPU %g", json_figure_at(change, "cpu"));
        json_array_append_new(lines, json_sprintf("%s of %s", setting ? setting : "?", gpu ? gpu : cpu));
        if (!dry) {
            json_array_remove(tuner->changes, i);
            tuner_save(tuner, NULL); /* to undo it again would do no harm */
        }
    }
    if (!first)
        return true;
    error_set(err, "%s", first->message);
    return error_hint(err, "what is left to restore is in %s: run `seatrial clean` as root, or reboot",
                      tuner->path);
}
