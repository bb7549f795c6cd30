/* Writes the batch script for one step. All of the step's members are in one allocation, so that they start
 * together or not at all. Each of the job's tasks runs the same script, which reports its progress through
 * files. */
#pragma once

#include "engine/slurm/slurm.h"

/* In the job's directory. */
#define SCRIPT_FILE "job.sh"
#define SCRIPT_HEAD_FILE "batch.sh"
#define SCRIPT_LOG "job.log"

/* Lines of that log, among srun's own. */
#define SAID_BEGAN "seatrial: began"
#define SAID_UNSHARED "seatrial: unshared "             /* followed by a node's name */
#define SAID_OVERSUBSCRIBED "seatrial: oversubscribed " /* followed by a partition's name */
#define SAID_BROKEN "seatrial: srun failed"

/* Lines that the script adds to a member's events, around those of the shim. */
#define SAID_NODE "node "          /* followed by the node's name */
#define SAID_SIGNALLED "signalled" /* Slurm, or someone, ended or suspended it */
#define SAID_EXIT "exit "          /* followed by the status; always the last line */

/* The number of the step whose job is called NAME, or -1 if that is no job of this run. */
long script_step_of(const Session *session, const char *name);

/* These name the job of MEMBER's step. The caller frees them. */
char *script_job_name(const Session *session, const Member *member);
char *script_job_dir(const Session *session, const Member *member);

/* Whether MEMBER's node has enough for it and for the step's other members on that node. */
bool script_fits(const Member *member, Error **err);

/* The caller frees what these return. The command lacks its last word, the script's path. */
char *script_write(Session *session, const Member *member, Error **err);
GPtrArray *script_command(const Session *session, const Member *member);

/* Returns the start of SCRIPT, which is all that sbatch is given; the tasks read the rest from the job's
 * directory. Slurm refuses a script over 4 MiB, and the script for thousands of nodes is larger. The caller
 * frees it. */
char *script_head(const char *script);

/* Appends sbatch's options that are the same for every job. */
void script_add_settings(GPtrArray *words, const Session *session);
