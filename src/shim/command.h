/* Runs the command, measures it, and leaves none of its processes behind. */
#pragma once

#include "shim/process/confine.h"
#include "shim/process/grant.h"
#include "shim/ranks/team.h"
#include "shim/sensors/sensors.h"

typedef struct {
    char **argv;
    const char *dir;      /* the directory to run in, or NULL */
    const char *prepare;  /* a script to run first, or NULL */
    const char *link;     /* see link_open */
    const char *report;   /* the file to save the report in, or NULL */
    char *if_orphaned[4]; /* a command to exec if the runner dies, or empty */
    double timeout;       /* seconds that the command may take */
    double patience;      /* seconds to wait for the runner each time */
    Limits limits;
    Groups groups;
    GrantOptions grant;
    SensorOptions sensors;
    TeamOptions team;
    /* If set, the command is confined to limits.cpus of the allowed CPUs, after skipping this many. */
    const char *first_cpu;
    bool pin;              /* apply limits.cpuset, as well as checking it */
    bool rdma, needs_rdma; /* whether the command may use RDMA, and whether it must */
    bool repeat;           /* run it again whenever it exits with 0 */
    bool client;           /* the command is an engine's client, whose helpers need time to finish */
} Invocation;

typedef struct {
    const char *end;
    char detail[512];
    const char *unmet;     /* the limit that is not in force, if that is why it did not start */
    int error;             /* an errno, if that is why it did not start */
    int exit_code, signal; /* -1 and 0 when they do not apply */
    int rank;              /* the one that is to blame, or -1 */
    int port;              /* the port reserved for the launcher, or 0 */
    double started;        /* seconds since 1970 */
    double wall, cpu, max_rss;
    double paused; /* the part of the wall time that was spent between a repeated command's rounds */
    long oom_kills;
    bool swapped;   /* it went past its memory limit, into swap */
    bool survivors; /* some process could not be killed */
} Report;

/* Does everything that comes before the barrier: enters the directory, checks the limits, runs `prepare`,
 * reads back the granted resources, and sets up the sensors and the launcher. If it fails, REPORT is
 * complete. */
bool command_prepare(const Invocation *invocation, Report *report);
void command_run(const Invocation *invocation, Report *report);

/* One line of JSON, which the caller frees. */
char *report_format(const Report *report);
