/* Collects the kernel's log from /dev/kmsg, syslog(2) or journalctl, whichever is the first that we may
 * use. */
#include "base/os/small-files.h"
#include "shim/snapshot/items.h"
#include "shim/snapshot/parts.h"
#include "shim/snapshot/tasks.h"

#include <sys/klog.h>

enum { MOST_LOG = 4 << 20, MOST_RECORD = 16384, SYSLOG_READ_ALL = 3 };

/* Keeps the newest records if there are too many. The first one's number then shows that some are missing. */
static bool put_records(const char *root)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s" KEY_KMSG, root);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char *log = fd < 0 ? NULL : malloc(MOST_LOG + MOST_RECORD + 1);
    size_t size = 0;
    int error = errno;
    while (log) {
        ssize_t got = read(fd, log + size, MOST_RECORD);
        error = got < 0 && errno != EAGAIN ? errno : 0;
        if (got <= 0 && error != EPIPE) /* EPIPE only means that old records were overwritten */
            break;
        size += got > 0 ? (size_t)got : 0;
        if (size > MOST_LOG) {
            const char *kept = memchr(log + MOST_LOG / 4, '\n', size - MOST_LOG / 4) ?: log + size - 1;
            size -= (size_t)(kept + 1 - log);
            memmove(log, kept + 1, size);
        }
    }
    bool whole = log && !error;
    if (whole) {
        log[size] = '\0';
        item_put(ITEM_READ, KEY_KMSG, log);
    } else {
        item_put_error(KEY_KMSG, error);
    }
    free(log);
    if (fd >= 0)
        close(fd);
    return whole && size > 0;
}

/* A container has no /dev/kmsg, but may still be allowed this call. */
static bool put_syslog(void)
{
    char *log = calloc(MOST_LOG + 1, 1);
    bool read = log && klogctl(SYSLOG_READ_ALL, log, MOST_LOG) >= 0;
    if (read)
        item_put(ITEM_READ, KEY_SYSLOG, log);
    else
        item_put_error(KEY_SYSLOG, errno);
    free(log);
    return read;
}

/* Where only root may read the kernel's log, members of the groups adm and systemd-journal can still read the
 * journal's copy. */
static void collect(const void *data)
{
    const char *root = ((const CollectOptions *)data)->root;
    if (!put_records(root) && !*root && !put_syslog())
        task_run_tool(
            KEY_JOURNAL, task_exec,
            (char *[]){ "journalctl", "-k", "-b", "-q", "--no-pager", "-o", "short-monotonic", NULL });
}

void collect_kernel_log(const CollectOptions *options)
{
    task_start(KEY_KMSG, options->seconds, collect, options);
}
