#include "tune/tuner.h"
#include "base/data/decode.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "tune/governor.h"
#include "tune/gpus.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>

/* The agent of a run that was just killed needs a moment to put things back, so the same run waits longer for
 * the lock than another does. */
enum { LOCK_WAIT_S = 1, OWN_LOCK_WAIT_S = 30 };

struct Tuner {
    int lock;
    TuneChanges changes;
    Nvml *nvml; /* NULL until a GPU is tuned or restored */
};

static bool take_lock(Tuner *tuner, const char *run, bool *busy, Error **err)
{
    g_autofree char *dir = g_strdup_printf(TUNE_STATE_DIR, sysroot()),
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
    *tuner = (Tuner){ .lock = -1 };
    if (!take_lock(tuner, run, busy, err) || !tune_changes_load(&tuner->changes, err))
        return NULL;
    return g_steal_pointer(&tuner);
}

void tuner_close(Tuner *tuner)
{
    if (!tuner)
        return;
    nvml_close(tuner->nvml);
    tune_changes_clear(&tuner->changes);
    fd_close(&tuner->lock);
    g_free(tuner);
}

bool tuner_apply(Tuner *tuner, const Tune *tune, GPtrArray *settings, Error **err)
{
    return (!tune_sets_gpus(tune) || tune_gpus(&tuner->nvml, tune, &tuner->changes, settings, err)) &&
           (!tune->governor || tune_governors(tune->governor, &tuner->changes, settings, err));
}

static bool undo(Tuner *tuner, const TuneChange *change, Error **err)
{
    if (change->gpu && !isnan(change->before.number))
        return tune_undo_gpu(&tuner->nvml, change, err);
    if (change->cpu >= 0 && change->before.text)
        return tune_set_governor(change->cpu, change->before.text, err);
    return error_set(err, "a change on record is of no known kind");
}

/* Undoes the changes in reverse, so that persistence, on which the others rely, is the last to go. */
bool tuner_restore(Tuner *tuner, bool dry, GPtrArray *lines, Error **err)
{
    g_autoptr(Error) first = NULL;
    for (guint i = tuner->changes.list->len; i-- > 0;) {
        const TuneChange *change = tuner->changes.list->pdata[i];
        g_autoptr(Error) failure = NULL;
        if (!dry && !undo(tuner, change, &failure)) {
            first = first ? first : g_steal_pointer(&failure);
            continue;
        }
        g_autofree char *cpu = g_strdup_printf("CPU %d", change->cpu);
        words_addf(lines, "%s of %s", change->setting ?: "?", change->gpu ?: cpu);
        if (!dry) {
            g_ptr_array_remove_index(tuner->changes.list, i);
            /* If this fails the change is only undone once more, which does no harm. */
            tune_changes_save(&tuner->changes, NULL);
        }
    }
    if (!first)
        return true;
    error_set(err, "%s", first->message);
    return error_hint(err, "what is left to restore is in %s: run `seatrial clean` as root, or reboot",
                      tuner->changes.path);
}
