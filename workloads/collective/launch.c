#include "workloads/collective/launch.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/collective/watch.h"

#include <fcntl.h>
#include <unistd.h>

enum { PARTING_SECONDS = 30 };

static const char *variable(const char *name)
{
    const char *text = g_getenv(name);
    return text && *text ? text : NULL;
}

/* Leaves OUT alone if NAME is not set. */
static bool read_number(const char *name, long min, long max, long *out, Error **err)
{
    return !variable(name) || count_parse(variable(name), min, max, out, err) ||
           error_prefix(err, "%s", name);
}

static bool read_torchrun(Launch *launch, Error **err)
{
    launch->launcher = LAUNCHER_TORCHRUN;
    for (const char *const *name = WORDS("WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"); *name; name++)
        if (!variable(*name)) {
            error_set(err, "RANK is set, but %s is not", *name);
            return error_hint(err, "give every rank RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT");
        }
    launch->address = variable("MASTER_ADDR");
    if (!read_number("WORLD_SIZE", 1, MOST_RANKS, &launch->processes, err) ||
        !read_number("RANK", 0, launch->processes - 1, &launch->process, err) ||
        !read_number("LOCAL_RANK", 0, MOST_RANKS, &launch->local_process, err) ||
        !read_number("GROUP_RANK", 0, MOST_RANKS, &launch->group, err) ||
        !read_number("MASTER_PORT", 1, G_MAXUINT16, &launch->port, err))
        return false;
    /* torchrun itself then listens on MASTER_PORT. */
    if (text_is(variable("TORCHELASTIC_USE_AGENT_STORE"), "True"))
        launch->port += launch->port < G_MAXUINT16 ? 1 : -1;
    return true;
}

static bool read_mpi(Launch *launch, const char *rank, const char *local_rank, Error **err)
{
    launch->launcher = LAUNCHER_MPI;
    return read_number(rank, 0, MOST_RANKS - 1, &launch->process, err) &&
           read_number(local_rank, 0, MOST_RANKS, &launch->local_process, err);
}

bool launch_read(Launch *launch, Error **err)
{
    launch->processes = 1;
    launch->address = "127.0.0.1";
    if (variable("OMPI_COMM_WORLD_RANK"))
        return read_mpi(launch, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", err);
    if (variable("RANK"))
        return read_torchrun(launch, err);
    if (variable("PMIX_RANK") || variable("PMI_RANK"))
        return read_mpi(launch, variable("PMIX_RANK") ? "PMIX_RANK" : "PMI_RANK", "SLURM_LOCALID", err);
    return true;
}

bool launch_expects(const Launch *launch, long ranks, long asked, Error **err)
{
    const char *hint = launch->launcher == LAUNCHER_MPI
                           ? "see mpirun's -np and hosts; any launcher but Open MPI's leaves each rank alone"
                           : "start the ranks with mpirun, or with RANK, WORLD_SIZE, MASTER_ADDR and "
                             "MASTER_PORT set; -g N starts N on this machine";
    const char *found = ranks == 1 ? "is %ld rank, but %s %ld" : "are %ld ranks, but %s %ld";
    g_autofree char *format = g_strconcat("there ", found, NULL);
    if (asked && asked != ranks) {
        error_set(err, format, ranks, "--ranks asks for", asked);
        return error_hint(err, "%s", hint);
    }
    /* A command's own mpirun may start more ranks than the suite counts, but not fewer. */
    long least = 0;
    if (!read_number("SEATRIAL_RANKS", 1, MOST_RANKS, &least, err))
        return false;
    if (ranks < least) {
        error_set(err, format, ranks, "SEATRIAL_RANKS promises", least);
        return error_hint(err, "%s", hint);
    }
    /* A program whose MPI library does not match its mpirun is alone in its world, whatever mpirun started.
     */
    const char *names[] = { "WORLD_SIZE", "OMPI_COMM_WORLD_SIZE",
                            launch->launcher == LAUNCHER_MPI    ? "PMI_SIZE"
                            : launch->launcher == LAUNCHER_NONE ? "SLURM_STEP_NUM_TASKS"
                                                                : NULL,
                            NULL };
    for (const char **name = names; *name; name++) {
        long processes = 0;
        if (!read_number(*name, 1, MOST_RANKS, &processes, err))
            return false;
        if (processes && processes * launch->ranks_per_process != ranks) {
            g_autofree char *source = g_strconcat(*name, " promises", NULL);
            error_set(err, format, ranks, source, processes * launch->ranks_per_process);
            return error_hint(err, "%s", hint);
        }
    }
    return true;
}

static void reap(void *pid)
{
    process_reap(GPOINTER_TO_INT(pid), PARTING_SECONDS);
}

bool launch_siblings(const Launch *launch, long port, Pool *pool, Error **err)
{
    /* /proc/self/exe is only the fallback. Where the ssh engine brings its own libraries it is the loader,
     * and seatrial-workload is a script. */
    g_autofree char *self = file_own_program("seatrial-workload", NULL);
    for (long i = 1; !launch->sibling && i < launch->ranks_per_process; i++) {
        g_autoptr(GPtrArray) words = words_new();
        words_add(words, self ?: "/proc/self/exe", "collective", NULL);
        words_extend(words, (const char *const *)launch->argv);
        words_addf(words, "--ngpus=%ld", launch->ranks_per_process);
        words_addf(words, "--sibling=%ld", i);
        words_addf(words, "--port=%ld", port);
        int lifeline = -1; /* the sibling never writes to it, and it closes when the sibling ends */
        pid_t pid = process_spawn(&(Spawn){ words_end(words), .fds = { 0, STDERR_FILENO, STDERR_FILENO },
                                            .from_child[3] = &lifeline },
                                  err);
        if (pid < 0)
            return false;
        pool_keep(pool, GINT_TO_POINTER(pid), reap);
        watch_rank(lifeline, pool_printf(pool, "rank %ld", launch_rank(launch) + i));
    }
    return true;
}
