/* The parts of a container's command line, and of its start and end, that do not depend on the engine. */
#pragma once

#include "engine/container/client.h"
#include "engine/local/local.h"

/* Implements Engine.nodes. With TRUSTING, GPUs are presumed even if this machine shows none, because the
 * engine's daemon may be on another machine. The engine then reports any that are missing. */
Survey *launch_nodes(Session *session, const SurveyRequest *request, bool trusting);

#define BOXED_SHIM "/.seatrial-shim"

/* Appends the arguments for this engine from TABLE, which is engine.args or a workload's engine_args. */
void launch_add_user_args(GPtrArray *words, const Session *session, const json_t *table);

/* Whether any such argument of the suite or of WORKLOAD starts with PREFIX. WORKLOAD may be NULL. */
bool launch_user_gives(const Session *session, const Workload *workload, const char *prefix);

typedef struct {
    const char *source, *target;
    bool readonly;
} Bind;

/* Returns the Binds for MEMBER: the results directory, the shim and its link directory, and the suite's own
 * mounts from the host. */
GPtrArray *launch_binds(const Session *session, const Member *member, Pool *pool, Error **err);

/* Appends BIND after SHORT_FLAG (-v, -B) or, if that is NULL or its paths would be misread there, after
 * --mount. */
void launch_add_bind(GPtrArray *words, const char *short_flag, const Bind *bind);

/* NAME=VALUE for the workload. Secrets are not among them. */
GPtrArray *launch_environment(const Session *session, const Member *member);

/* What is to run inside: MEMBER's command, or else IMAGE's entry point. IMAGE is NULL in a dry run. */
GPtrArray *launch_workload_words(const Member *member, const Image *image, Error **err);

/* Where the workload runs: its workdir, the image's own, or the results directory. */
const char *launch_workdir(const Member *member, const Image *image);

bool launch_start(Job *job, const char *const *argv, const char *const *env,
                  void (*explain)(Job *job, const json_t *inside), Error **err);
Adoption launch_adopt(Job *job);
void launch_release(Job *job);

/* For Launch.explain: puts the engine's own complaint in the attempt, if that is what ended it. */
void launch_explain(Job *job, const json_t *inside);
