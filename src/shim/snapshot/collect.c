#include "shim/snapshot/collect.h"

#include "base/os/clock.h"
#include "base/os/small-files.h"
#include "base/os/sysroot.h"
#include "shim/protocol.h"
#include "shim/snapshot/items.h"
#include "shim/snapshot/parts.h"
#include "shim/snapshot/tasks.h"

#include <sched.h>
#include <signal.h>

/* Enters the node's namespaces from a privileged pod that shares the node's PID namespace. The mount
 * namespace comes last, because entering it replaces /proc. The pod's image is untrusted, so neither its
 * programs nor its environment may be used with these rights. */
static bool enter_host(void)
{
    static const char *const spaces[] = { "/proc/1/ns/net", "/proc/1/ns/uts", "/proc/1/ns/mnt" };
    for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++) {
        int fd = open(spaces[i], O_RDONLY | O_CLOEXEC);
        if (fd < 0 || setns(fd, 0) != 0) {
            fprintf(stderr, SHIM_PROGRAM ": cannot enter %s: %s\n", spaces[i], strerror(errno));
            return false;
        }
        close(fd);
    }
    return clearenv() == 0 && setenv("PATH", TOOL_PATH, 1) == 0;
}

static const char *value_of(const char *word, const char *option)
{
    return strncmp(word, option, strlen(option)) == 0 ? word + strlen(option) : NULL;
}

int snapshot_main(char **argv)
{
    CollectOptions options = { sysroot(), .seconds = SNAPSHOT_USUAL_S, .tool_seconds = SNAPSHOT_USUAL_S };
    signal(SIGCHLD, SIG_DFL);
    for (const char *value; *++argv;)
        if ((value = value_of(*argv, SNAPSHOT_ROOT)))
            options.root = value;
        else if ((value = value_of(*argv, SNAPSHOT_SEATRIAL)))
            options.seatrial = value;
        else if ((value = value_of(*argv, SNAPSHOT_SECONDS)))
            options.seconds = options.tool_seconds = strtod(value, NULL);
        else if ((value = value_of(*argv, SNAPSHOT_TOOL_SECONDS)))
            options.tool_seconds = strtod(value, NULL);
        else if (strcmp(*argv, SNAPSHOT_SKIP_GPU_TOOLS) == 0)
            options.skip_gpu_tools = true;
        else if (strcmp(*argv, SNAPSHOT_ENTER_HOST) == 0 && !enter_host())
            return 1;
    printf(SNAPSHOT_START "%d\n", SNAPSHOT_FORMAT);
    char date[32];
    snprintf(date, sizeof date, "%.3f", clock_date());
    item_put(ITEM_READ, KEY_DATE, date);
    collect_tools(&options); /* first, since they are the slowest */
    collect_files(&options);
    collect_kernel_log(&options);
    collect_mounts(&options);
    tasks_finish();
    puts(SNAPSHOT_END);
    return fflush(stdout) != 0;
}
