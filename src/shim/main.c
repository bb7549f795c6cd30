/* seatrial-shim is the small static program that starts every workload (see protocol.h). It is the workload's
 * parent, so that times exclude the engine and ru_maxrss excludes the runner. */
#include "base/os/clock.h"
#include "shim/channel/link.h"
#include "shim/command.h"
#include "shim/pod/pod.h"
#include "shim/protocol.h"
#include "shim/ranks/mpi.h"
#include "shim/snapshot/collect.h"
#include "shim/wire.h"

#include <getopt.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { EXIT_MISUSED = 125 };

static bool parse(int argc, char **argv, Invocation *invocation)
{
    static const struct option options[] = {
        { "dir", required_argument, NULL, 'd' },
        { "prepare", required_argument, NULL, 'P' },
        { "link", required_argument, NULL, 'l' },
        { "report", required_argument, NULL, 'r' },
        { "if-orphaned", required_argument, NULL, 'o' }, /* once for each word */
        { "timeout", required_argument, NULL, 't' },
        { "patience", required_argument, NULL, 'w' },
        { "cpus", required_argument, NULL, 'c' },
        { "memory", required_argument, NULL, 'm' },
        { "cpuset", required_argument, NULL, 's' },
        { "group", required_argument, NULL, 'G' },
        { "home", required_argument, NULL, 'H' }, /* follows each --group */
        { "first-cpu", required_argument, NULL, 'f' },
        { "pin", no_argument, NULL, 'p' },
        { "rdma", optional_argument, NULL, 'M' }, /* "=required" */
        { "repeat", no_argument, NULL, 'R' },
        { "client", no_argument, NULL, 'C' },
        { "sensors", no_argument, NULL, 'S' },
        { "gpus", required_argument, NULL, 'g' },
        { "gpu-vendor", required_argument, NULL, 'v' }, /* "any" only counts the GPUs that are present */
        { "gpu-slice", required_argument, NULL, 'j' },
        { "gpu-wait", required_argument, NULL, 'i' },
        { "gpu-sampler", required_argument, NULL, 'n' },
        { "launcher", required_argument, NULL, 'L' },
        { "node", required_argument, NULL, 'N' },
        { "nodes", required_argument, NULL, 'O' },
        { "ranks", required_argument, NULL, 'K' },
        { 0 },
    };
    int orphaned_words = 0;
    for (int option; (option = getopt_long(argc, argv, "+", options, NULL)) != -1;)
        switch (option) {
        case 'd':
            invocation->dir = optarg;
            break;
        case 'P':
            invocation->prepare = optarg;
            break;
        case 'l':
            invocation->link = optarg;
            break;
        case 'r':
            invocation->report = optarg;
            break;
        case 'o':
            invocation->if_orphaned[orphaned_words++ % 3] = optarg;
            break;
        case 't':
            invocation->timeout = strtod(optarg, NULL);
            break;
        case 'w':
            invocation->patience = strtod(optarg, NULL);
            break;
        case 'c':
            invocation->limits.cpus = strtod(optarg, NULL);
            break;
        case 'm':
            invocation->limits.memory = strtod(optarg, NULL);
            break;
        case 's':
            invocation->limits.cpuset = optarg;
            break;
        case 'G':
            invocation->groups.made[invocation->groups.count % 2] = optarg;
            break;
        case 'H':
            invocation->groups.home[invocation->groups.count++ % 2] = optarg;
            break;
        case 'f':
            invocation->first_cpu = optarg;
            break;
        case 'p':
            invocation->pin = true;
            break;
        case 'M':
            invocation->rdma = true;
            invocation->needs_rdma = optarg;
            break;
        case 'R':
            invocation->repeat = true;
            break;
        case 'C':
            invocation->client = true;
            break;
        case 'S':
            invocation->sensors.on = true;
            break;
        case 'g':
            invocation->sensors.gpus = optarg;
            break;
        case 'v':
            invocation->grant.gpus = true;
            invocation->grant.vendor = invocation->sensors.vendor = gpu_vendor_named(optarg);
            break;
        case 'j':
            invocation->grant.slice = optarg;
            break;
        case 'i':
            invocation->sensors.gpu_wait = strtod(optarg, NULL);
            break;
        case 'n':
            invocation->sensors.gpu_sampler = optarg;
            break;
        case 'L':
            invocation->team.launcher = optarg;
            break;
        case 'N':
            invocation->team.node = (int)strtol(optarg, NULL, 10);
            break;
        case 'O':
            invocation->team.nodes = (int)strtol(optarg, NULL, 10);
            break;
        case 'K':
            invocation->team.ranks = (int)strtol(optarg, NULL, 10);
            break;
        default:
            return false;
        }
    invocation->argv = argv + optind;
    return *invocation->argv;
}

/* Says "ready" and waits for "go". If it returns false the command must not run, and REPORT is complete. */
static bool pass_barrier(const Invocation *invocation, Report *report)
{
    Heard heard = HEARD_NOTHING;
    while (heard <= HEARD_CHILD && !sensors_ready())
        heard = link_wait(clock_now() + SENSORS_POLL_S);
    if (heard <= HEARD_CHILD) {
        char port[16];
        snprintf(port, sizeof port, " %d", report->port);
        link_say(SHIM_READY, report->port ? port : "");
        for (double deadline = clock_now() + invocation->patience;
             (heard = link_has_heard_go() ? HEARD_GO : link_wait(deadline)) == HEARD_CHILD;)
            ;
    }
    report->end = heard == HEARD_STOP ? END_STOPPED : heard == HEARD_SIGNAL ? END_SIGNALLED : END_ABANDONED;
    return heard == HEARD_GO;
}

/* The report is saved to a file first, so that an attempt that ends just as the runner dies is found on
 * resume. */
static void hand_over(const Invocation *invocation, const char *report)
{
    FILE *saved = invocation->report ? fopen(invocation->report, "we") : NULL;
    if (saved) {
        fputs(report, saved);
        fclose(saved);
    }
    link_say(SHIM_DONE, "");
    for (double deadline = clock_now() + invocation->patience;;) {
        Heard heard = link_wait(deadline);
        if (heard == HEARD_FETCH)
            link_say(SHIM_REPORT, report);
        else if (heard == HEARD_ACK && invocation->report)
            unlink(invocation->report);
        else if (heard == HEARD_HANGUP && *invocation->if_orphaned)
            execv(*invocation->if_orphaned, invocation->if_orphaned);
        if (heard != HEARD_FETCH && heard != HEARD_CHILD && heard != HEARD_GO && heard != HEARD_STOP)
            return;
    }
}

static int print_limits(const Limits *wanted)
{
    char why[512];
    const char *unmet = limits_unmet(wanted, why, sizeof why);
    printf(SHIM_LIMITS " %s %s\n", unmet ?: LIMITS_MET, unmet ? why : "");
    return 0;
}

int main(int argc, char **argv)
{
    mpi_run_helper(argv);
    rsh_take_secret();
    /* A shell ignores these signals in what it starts with &, and the workload must not inherit that. */
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    if (argc > 1 && strcmp(argv[1], SHIM_SNAPSHOT) == 0)
        return snapshot_main(argv + 1);
    if (argc == 2 && strcmp(argv[1], POD_INSTALL) == 0)
        return pod_install();
    if (argc > 1 && strcmp(argv[1], POD_COMMAND) == 0) {
        int used = pod_split(argv + 1);
        argc -= used;
        argv += used;
    }
    Invocation invocation = { .timeout = INFINITY, .patience = 600 };
    bool parsed = parse(argc, argv, &invocation);
    if (parsed && strcmp(*invocation.argv, SHIM_LIMITS) == 0)
        return print_limits(&invocation.limits);
    if (!parsed || !link_open(invocation.link)) {
        fputs(SHIM_PROGRAM ": this is started by seatrial, and has no link to one that is running\n", stderr);
        return EXIT_MISUSED;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "st-shim"); /* so that `pkill -9 seatrial` spares us, and we clean up */

    Report report = { .exit_code = -1, .rank = -1 };
    if (command_prepare(&invocation, &report) && pass_barrier(&invocation, &report))
        command_run(&invocation, &report);
    sensors_end(true);
    groups_leave(&invocation.groups);
    team_close();
    char *text = report_format(&report);
    hand_over(&invocation, text);
    free(text);
    return 0;
}
