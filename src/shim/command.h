/* Runs the command, measures it, and leaves none of its processes behind. */
#pragma once

#include "shim/process/confine.h"
#include "shim/process/grant.h"
#include "shim/ranks/team.h"
#include "shim/sensors/sensors.h"

typedef struct {
    char **argv;
    const char *dir;      /* to run in, or NULL */
    const char *prepare;  /* a script to run first, or NULL */
    const char *link;     /* see link_open */
    const char *report;   /* where to save it, or NULL */
    char *if_orphaned[4]; /* a command to become if the runner dies, or none */
    double timeout;       /* for the command */
    double patience;      /* for each wait on the runner */
    Limits limits;
    Groups groups;
    GrantOptions grant;
    SensorOptions sensors;
    TeamOptions team;
    const char *first_cpu; /* if set, take limits.cpus of the allowed CPUs, from this many in */
    bool pin;              /* apply limits.cpuset, as well as checking it */
    bool rdma, needs_rdma; /* it may use RDMA; it cannot do without */
    bool repeat;           /* run it again whenever it exits with 0 */
    bool client;           /* an engine's client, whose helpers need time to finish */
} Invocation;

typedef struct {
    const char *end;
    char detail[512];
    const char *unmet;     /* the limit that is not in force, if that is why it did not start */
    int error;             /* an errno, if that is why it did not start */
    int exit_code, signal; /* -1 and 0 when they do not apply */
    int rank;              /* the one that is to blame, or -1 */
    int port;              /* that it holds for the launcher, or 0 */
    double started;        /* a date */
    double wall, cpu, max_rss;
    double paused; /* of the wall time, between the rounds of a command that is repeated */
    long oom_kills;
    bool swapped;   /* it went past its memory limit, into swap */
    bool survivors; /* some process could not be killed */
} Report;

/* Enters the directory, checks the limits, runs `prepare`, reads back what it got, and opens the sensors and
 * the launcher. If that fails, REPORT is complete. */
bool command_prepare(const Invocation *invocation, Report *report);
void command_run(const Invocation *invocation, Report *report);

/* One line of JSON, which the caller frees. */
char *report_format(const Report *report);
