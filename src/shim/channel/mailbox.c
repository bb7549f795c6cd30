#include "shim/channel/mailbox.h"

#include "base/os/clock.h"
#include "base/os/small-files.h"
#include "shim/protocol.h"

#include <errno.h>
#include <sys/stat.h>

/* The longer a wait lasts, the less often the file is polled. At the barrier polling stays frequent, because
 * it decides how closely together the members start. */
#define LEAST_PAUSE_S 0.01
#define BARRIER_PAUSE_S 0.05
#define RUNNING_PAUSE_S 1.0

static char path[PATH_MAX];
static double since;
static bool done;

bool mailbox_open(const char *dir, int control)
{
    struct stat about;
    if (fstat(control, &about) == 0 && S_ISREG(about.st_mode))
        snprintf(path, sizeof path, "%s/" SHIM_CONTROL_FIFO, dir);
    since = clock_now();
    return *path;
}

void mailbox_post(int events, const char *word)
{
    fsync(events);
    done = strcmp(word, SHIM_DONE) == 0;
}

bool mailbox_has_mail(int control, double *seconds)
{
    off_t at = lseek(control, 0, SEEK_CUR);
    int fresh = done ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (fresh < 0 && (done || errno == ENOENT || errno == ESTALE)) {
        /* The caller sees a hang-up. Either the runner has given up, or the report is saved and need not be
         * fetched. */
        close(control);
        return true;
    }
    char last = 0;
    off_t size = lseek(fresh, 0, SEEK_END);
    bool mail = size > at && pread(fresh, &last, 1, size - 1) == 1 && last == '\n';
    if (mail) {
        lseek(fresh, at, SEEK_SET);
        dup3(fresh, control, O_CLOEXEC);
        since = clock_now();
    }
    close(fresh);
    double pause = LEAST_PAUSE_S + (clock_now() - since) / 10, most = at ? RUNNING_PAUSE_S : BARRIER_PAUSE_S;
    pause = pause < most ? pause : most;
    *seconds = pause < *seconds ? pause : *seconds;
    return mail;
}
