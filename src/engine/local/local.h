/* Runs a job on this machine. The command is always a child of a shim, so that nothing outlives the runner.
 * When the command is a container engine's client, a second, inner shim does the measuring in the container.
 * The runner reaches it through FIFOs in the "box", a directory that is mounted in the container. */
#pragma once

#include "engine/remote/remote-job.h"

#define BOX_MOUNT "/.seatrial"      /* where local_box appears in a container */
#define BOX_REPORT "report.json"    /* the file in which a shim saves its report */
#define MASK_COMMAND "mask-secrets" /* the seatrial command that a shim execs if its runner dies */

typedef enum {
    LAUNCH_WORKLOAD, /* the command is the workload */
    LAUNCH_BOXED,    /* a client whose container runs local_boxed_shim */
    LAUNCH_BARE,     /* a client with no shim inside, so only its wall time is known */
} LaunchKind;

typedef struct {
    LaunchKind kind;
    const char *const *argv, *const *env;
    const char *dir; /* to run in; may be NULL */
    /* Adds the client's own error message, if any, to the finished attempt. INSIDE is the inner shim's
     * report, or NULL if it gave none. This function is optional. */
    void (*explain)(Job *job, const json_t *inside);
    const char *const *options; /* more for the shim; may be NULL */
} Launch;

/* These are the operations of an Engine, with remote_job_go and remote_job_stop. */
bool local_start(Job *job, const Launch *launch, Error **err);
Adoption local_adopt(Job *job, LaunchKind kind);
void local_release(Job *job);

/* Whether local_adopt would find a finished attempt in DIR. */
bool local_left_result(const char *dir);

/* Removes what a runner left that was killed between journalling a step and releasing it. */
void local_tidy(const Session *session);

/* A directory that lasts from start to release. The caller frees it. */
char *local_scratch(const Session *session, const Member *member);

/* The directory to mount at BOX_MOUNT. The caller frees it. */
char *local_box(const Session *session, const Member *member);

/* Appends the arguments for a shim inside a container, up to the workload's own words. */
void local_boxed_shim(GPtrArray *words, const Session *session, const Member *member, const char *dir);
