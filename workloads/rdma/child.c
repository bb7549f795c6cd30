#include "workloads/rdma/child.h"

#include "base/os/clock.h"
#include "base/os/cpus.h"
#include "base/os/file.h"
#include "base/text.h"
#include "workloads/common/pci.h"

#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MOST_OUTPUT = 1 << 16, KILL_WAIT_S = 3, LOOK_EVERY_US = 2000 };

static void enter(void *data)
{
    const Child *child = data;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(child->output_fd, STDOUT_FILENO);
    dup2(child->output_fd, STDERR_FILENO);
}

/* Both ends of a loopback test busy-poll, so having a CPU each matters more than being near the NIC. */
static void move_near(const char *address)
{
    pci_bind_near(address ?: "");
    CpuSet near = cpuset_allowed();
    if (cpuset_count(&near) < 2)
        pci_bind_near("");
}

static void release(void *data)
{
    Child *child = data;
    child_end(child);
    fd_close(&child->output_fd);
    g_free(child);
}

Child *child_start(const char *const *argv, const char *address, Pool *pool, Error **err)
{
    Child *child = pool_keep(pool, g_new0(Child, 1), release);
    g_autoptr(GError) cause = NULL;
    move_near(address);
    if ((child->output_fd = memfd_create("output", MFD_CLOEXEC)) < 0)
        error_errno(err, "cannot make a file for the output of %s", argv[0]);
    else if (g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, enter,
                           child, &child->pid, &cause))
        return child;
    else
        error_set(err, "%s", cause->message);
    error_cause(err, CAUSE_SETUP);
    return NULL;
}

bool child_is_running(Child *child)
{
    if (child->pid && waitpid(child->pid, &child->status, WNOHANG) != 0)
        child->pid = 0;
    return child->pid;
}

/* One that is stuck in a driver cannot be killed, and is left behind. */
void child_end(Child *child)
{
    if (!child_is_running(child))
        return;
    child->overdue = true;
    kill(child->pid, SIGKILL);
    for (double deadline = clock_now() + KILL_WAIT_S; child_is_running(child) && clock_now() < deadline;)
        g_usleep(LOOK_EVERY_US);
    child->pid = 0;
}

char *child_output(const Child *child)
{
    g_autofree char *bytes = g_malloc(MOST_OUTPUT);
    ssize_t size = pread(child->output_fd, bytes, MOST_OUTPUT, 0);
    return text_printable(bytes, (size_t)MAX(size, 0));
}

/* Sockets with SO_REUSEADDR, as perftest's has, may share a port until one of them listens. */
static int bind_to(int port)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = { AF_INET, htons((uint16_t)port) };
    if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
                    bind(fd, (struct sockaddr *)&address, sizeof address) != 0))
        fd_close(&fd);
    return fd;
}

static void close_kept(void *fd)
{
    fd_close(fd);
}

int port_reserve(Pool *pool, Error **err)
{
    int *fd = pool_keep(pool, pool_alloc(pool, sizeof *fd), close_kept);
    struct sockaddr_in address = { 0 };
    if ((*fd = bind_to(0)) >= 0 &&
        getsockname(*fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address }) == 0)
        return ntohs(address.sin_port);
    error_errno(err, "cannot find a free TCP port for perftest");
    error_cause(err, CAUSE_SETUP);
    return -1;
}

bool port_has_server(int port)
{
    auto_fd int fd = bind_to(port);
    return fd < 0;
}
