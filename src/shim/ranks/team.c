#include "shim/ranks/team.h"

#include "base/os/exit-code.h"
#include "model/ranks.h"
#include "shim/net/listener.h"
#include "shim/protocol.h"
#include "shim/ranks/mpi.h"
#include "shim/ranks/rank.h"
#include "shim/ranks/rsh.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static TeamOptions team;
static int listener = -1, own_port;
static Blame *blame; /* shared with the process that team_spawn starts */

static bool launcher_is(const char *name)
{
    return strcmp(team.launcher, name) == 0;
}

static bool uses_mpi(void)
{
    return launcher_is(LAUNCH_AS_MPI) || launcher_is(LAUNCH_AS_OWN_MPIRUN);
}

static bool serves(void)
{
    return uses_mpi() && team.node > 0;
}

int team_open(const TeamOptions *options)
{
    team = *options;
    blame = mmap(NULL, sizeof *blame, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (blame == MAP_FAILED) {
        blame = NULL;
        return -1;
    }
    blame->rank = -1;
    if (uses_mpi() && ((team.nodes > 1 && !rsh_has_secret()) || (team.node == 0 && !mpi_open())))
        return -1;
    listener = serves() ? listener_open(&own_port) : listener_reserve(&own_port);
    return listener < 0 ? -1 : own_port;
}

/* The list ends with a peer that has no host. With no roster, we are alone. */
static Peer *read_roster(const char *roster)
{
    char *rest = strdup(roster);
    Peer *peers = calloc(strlen(roster) / 2 + 2, sizeof *peers), *next = peers;
    *peers = (Peer){ "127.0.0.1", own_port };
    for (char *entry, *colon; (entry = strsep(&rest, ",")) && (colon = strrchr(entry, ':'));) {
        *colon = '\0';
        *next++ = (Peer){ entry, (int)strtol(colon + 1, NULL, 10) };
    }
    return peers;
}

static void announce(char **argv, const Peer *peers)
{
    char *hosts = NULL;
    size_t size;
    FILE *list = open_memstream(&hosts, &size);
    fputs(peers->host, list);
    for (const Peer *peer = peers + 1; peer->host; peer++)
        fprintf(list, " %s", peer->host);
    fclose(list);
    if (launcher_is(LAUNCH_AS_CLIENT))
        setenv("SEATRIAL_SERVERS", hosts, 1);
    free(hosts);
    setenv("SEATRIAL_SERVER", peers->host, 1);
    fill_in(argv, LATE_SERVER, peers->host);
    fill_in(argv, LATE_PORT, set_number("SEATRIAL_PORT", peers->port));
}

static void execute(char **argv)
{
    int error = rank_execute(argv);
    snprintf(blame->detail, sizeof blame->detail, "cannot run '%.300s': %s", argv[0], strerror(error));
    blame->error = error;
    _exit(127);
}

/* Starts this node's ranks as torchrun would. While it waits, blame->rank is the lowest rank still running,
 * so that a timeout can name it. */
static int run_ranks(char **argv, const Peer *first)
{
    int base = team.node * team.ranks;
    setenv("MASTER_ADDR", first->host, 1);
    set_number("MASTER_PORT", first->port);
    set_number("WORLD_SIZE", team.nodes * team.ranks);
    set_number("LOCAL_WORLD_SIZE", team.ranks);
    set_number("GROUP_RANK", team.node);
    set_number("GROUP_WORLD_SIZE", team.nodes);
    pid_t pids[team.ranks];
    for (int i = 0; i < team.ranks; i++) {
        if ((pids[i] = fork()) > 0)
            continue;
        if (pids[i] < 0) {
            snprintf(blame->detail, sizeof blame->detail, "cannot start a process: %s",
                     strerror(blame->error = errno));
            return 1;
        }
        set_number("RANK", base + i);
        set_number("LOCAL_RANK", i);
        rank_become(argv, base + i, i, i > 0);
        execute(argv);
    }
    for (int oldest = 0, status; oldest < team.ranks;) {
        blame->rank = base + oldest;
        pid_t ended = wait(&status);
        int i = 0;
        while (i < team.ranks - 1 && pids[i] != ended)
            i++;
        if (status != 0) {
            if (i > 0)
                rank_show_output(base + i);
            blame->rank = base + i;
            blame->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
            blame->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            return 1;
        }
        for (pids[i] = 0; oldest < team.ranks && !pids[oldest];)
            oldest++;
    }
    blame->rank = -1;
    return 0;
}

static int lead_mpi(char **argv, const Peer *peers)
{
    int status = 0;
    argv = mpi_prepare(argv, peers, team.ranks, launcher_is(LAUNCH_AS_OWN_MPIRUN));
    pid_t pid = argv ? fork() : -1;
    if (pid == 0)
        execute(argv);
    if (pid < 0) {
        snprintf(blame->detail, sizeof blame->detail, "cannot set mpirun up: %s",
                 strerror(blame->error = errno));
        return 1;
    }
    waitpid(pid, &status, 0);
    for (const Peer *peer = peers + 1; status == 0 && peer->host; peer++)
        if (rsh_call(peer, "") != 0)
            return 1;
    return exit_code_of(status);
}

static int follow_mpi(void)
{
    if (rsh_serve(listener) > 0)
        return 0;
    snprintf(blame->detail, sizeof blame->detail, "mpirun started nothing there");
    return 1;
}

pid_t team_spawn(char **argv, const char *roster)
{
    if (!serves() && listener >= 0) { /* the port is now the workload's */
        close(listener);
        listener = -1;
    }
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    /* SIGTERM stays blocked in this process, so that the ranks, which share its group, get their grace
     * period. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const Peer *peers = read_roster(roster);
    announce(argv, peers);
    if (launcher_is(LAUNCH_AS_CLIENT))
        execute(argv);
    _exit(serves() ? follow_mpi() : uses_mpi() ? lead_mpi(argv, peers) : run_ranks(argv, peers));
}

const Blame *team_blame(void)
{
    return blame && (blame->rank >= 0 || *blame->detail) ? blame : NULL;
}

void team_close(void)
{
    mpi_close();
}
