#include "shim/ranks/mpi.h"

#include "base/os/exit-code.h"
#include "base/os/small-files.h"
#include "model/ranks.h"
#include "shim/protocol.h"
#include "shim/ranks/rank.h"
#include "shim/wire.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/wait.h>

/* Hydra takes a remote shell's path but no arguments, so the shim recognises this role by the name of a link
 * to it. */
#define AGENT "seatrial-rsh"
#define RANK_COMMAND "rank"

enum { FILE_AGENT, FILE_SECRET, FILE_PEERS, FILE_HOSTS, FILE_HYDRA_HOSTS, FILE_COUNT };
static const char *const file_names[] = { AGENT, "secret", "peers", "hosts", "hydra-hosts" };

static char directory[PATH_MAX - 32];

static const char *path_of(int file)
{
    static char paths[FILE_COUNT][PATH_MAX];
    snprintf(paths[file], PATH_MAX, "%s/%s", directory, file_names[file]);
    return paths[file];
}

bool mpi_open(void)
{
    snprintf(directory, sizeof directory, "%s/seatrial-mpi-XXXXXX",
             access(POD_SCRATCH, W_OK) == 0 ? POD_SCRATCH : "/tmp");
    return mkdtemp(directory);
}

void mpi_close(void)
{
    for (int file = 0; *directory && file < FILE_COUNT; file++)
        unlink(path_of(file));
    rmdir(directory);
}

/* Writes a line for each peer. FORMAT is given its host, and then RANKS or, if RANKS is 0, its port. */
static bool write_list(int file, const Peer *peers, const char *format, int ranks)
{
    FILE *out = fopen(path_of(file), "we");
    for (; out && peers->host; peers++)
        fprintf(out, format, peers->host, ranks ?: peers->port);
    return out && fclose(out) == 0;
}

/* Open MPI 5 renamed its variables, so both names are set. Variables that the user has set are left alone. */
static void set_variables(void)
{
    /* Open MPI's daemons inherit this list and exit unless some program in it exists, although they never
     * call it. */
    char agents[PATH_MAX + 32];
    snprintf(agents, sizeof agents, "%s:/proc/self/exe", path_of(FILE_AGENT));
    const char *const settings[][2] = {
        { "SEATRIAL_HOSTFILE", path_of(FILE_HOSTS) },
        { "OMPI_MCA_orte_default_hostfile", path_of(FILE_HOSTS) },
        { "PRTE_MCA_prte_default_hostfile", path_of(FILE_HOSTS) },
        { "OMPI_MCA_plm_rsh_agent", agents },
        /* Without this, mpirun waits for a daemon that has died early. */
        { "OMPI_MCA_orte_leave_session_attached", "1" },
        { "PRTE_MCA_plm_ssh_agent", agents },
        { "OMPI_MCA_plm_rsh_no_tree_spawn", "1" }, /* only the first node has an agent */
        { "PRTE_MCA_plm_ssh_no_tree_spawn", "1" },
        { "OMPI_MCA_hwloc_base_binding_policy", "none" }, /* a pod may not have the cores that it sees */
        { "PRTE_MCA_hwloc_default_binding_policy", "none" },
        { "OMPI_ALLOW_RUN_AS_ROOT", "1" },
        { "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1" },
        { "HYDRA_HOST_FILE", path_of(FILE_HYDRA_HOSTS) },
        { "HYDRA_LAUNCHER", "rsh" },
        { "HYDRA_LAUNCHER_EXEC", path_of(FILE_AGENT) },
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i][0], settings[i][1], 0);
}

char **mpi_prepare(char **argv, const Peer *peers, int ranks, bool itself)
{
    static char self[PATH_MAX], world[16];
    /* A ConfigMap's files really lie in a directory that is named anew for each pod. */
    const char *common = getenv(SHIM_PATH_VARIABLE) ?: POD_SHIM;
    if (access(common, X_OK) == 0)
        snprintf(self, sizeof self, "%s", common);
    else if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return NULL;
    if (symlink(self, path_of(FILE_AGENT)) != 0 || !rsh_save_secret(path_of(FILE_SECRET)) ||
        !write_list(FILE_PEERS, peers, "%s %d\n", 0) ||
        !write_list(FILE_HOSTS, peers, "%s slots=%d\n", ranks) ||
        !write_list(FILE_HYDRA_HOSTS, peers, "%s:%d\n", ranks))
        return NULL;
    set_variables();
    int nodes = 0;
    while (peers[nodes].host)
        nodes++;
    /* With this, a program can tell that a command's own mpirun started too few ranks. */
    snprintf(world, sizeof world, "%s", set_number("SEATRIAL_RANKS", nodes * ranks));
    if (itself)
        return argv;
    size_t count = 0;
    while (argv[count])
        count++;
    char *const before[] = { "mpirun", "-np", world, self, RANK_COMMAND };
    char **words = malloc(sizeof before + (count + 1) * sizeof *argv);
    memcpy(mempcpy(words, before, sizeof before), argv, (count + 1) * sizeof *argv);
    return words;
}

static int number_in(const char *open_mpi, const char *hydra)
{
    return (int)strtol(getenv(open_mpi) ?: getenv(hydra) ?: "0", NULL, 10);
}

/* Runs one rank, and reports its failure in a fixed form. Each mpirun words a rank's death differently, and
 * some do not say which rank died. */
static int parent_rank(char **argv)
{
    int rank = number_in("OMPI_COMM_WORLD_RANK", "PMI_RANK"), status = 0;
    pid_t pid = fork();
    if (pid == 0) {
        rank_become(argv, rank, number_in("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"), rank > 0);
        int error = rank_execute(argv);
        fprintf(stderr, "cannot run '%s': %s\n", argv[0], strerror(error));
        _exit(127);
    }
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return 126;
    if (status != 0) {
        rank_show_output(rank);
        dprintf(STDERR_FILENO, RANK_OBITUARY "%d ended with %s %d]\n", rank,
                WIFEXITED(status) ? "exit code" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    }
    return exit_code_of(status);
}

/* The arguments are those of rsh: options, a host, and the words that a shell on that host is to run. */
static int act_as_rsh(char **argv)
{
    snprintf(directory, sizeof directory, "%s", dirname(*argv++));
    while (*argv && **argv == '-')
        argv++;
    char line[512], *command = NULL;
    Peer peer = { *argv, 0 };
    FILE *peers = *argv && argv[1] ? fopen(path_of(FILE_PEERS), "re") : NULL;
    while (peers && fgets(line, sizeof line, peers))
        if (strncmp(line, peer.host, strlen(peer.host)) == 0 && line[strlen(peer.host)] == ' ')
            peer.port = (int)strtol(line + strlen(peer.host), NULL, 10);
    if (peers)
        fclose(peers);
    if (!peer.port) {
        fprintf(stderr, AGENT ": expected a host in $SEATRIAL_HOSTFILE and a command, found '%s'\n",
                peer.host ?: "");
        return RSH_FAILED;
    }
    size_t size;
    FILE *words = open_memstream(&command, &size);
    while (*++argv)
        fprintf(words, "%s ", *argv);
    fclose(words);
    rsh_load_secret(path_of(FILE_SECRET));
    return rsh_call(&peer, command);
}

void mpi_run_helper(char **argv)
{
    const char *slash = *argv ? strrchr(*argv, '/') : NULL;
    if (slash && strcmp(slash + 1, AGENT) == 0)
        exit(act_as_rsh(argv));
    if (*argv && argv[1] && argv[2] && strcmp(argv[1], RANK_COMMAND) == 0)
        exit(parent_rank(argv + 2));
}
