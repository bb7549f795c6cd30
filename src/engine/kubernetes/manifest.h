/* Builds the manifest of the Job that runs a member. This depends only on its input, and contacts no
 * cluster. */
#pragma once

#include "engine/kubernetes/program.h"

typedef struct {
    const Session *session;
    const Member *member;
    const char *namespace; /* may be NULL */
    const char *token;
    Program program;
    const char *objects; /* the name of the runner's ConfigMap and Secret */
    bool openshift;      /* OpenShift chooses the user itself */
    bool old_sccs;       /* it is an OpenShift whose restricted SCC refuses any seccomp profile */
} ManifestInput;

json_t *manifest_job(const ManifestInput *input, Error **err);

/* An object of KIND, in the core API, that is labelled for the run. */
json_t *manifest_run_object(const char *kind, const char *name, const char *run_id);

const char *manifest_token(const json_t *job);

/* The most seconds that a Job may take from its creation to its workload's start, and from then to its
 * end. */
double seconds_to_start(const Suite *suite, bool pulling);
double seconds_to_run(const Member *member);
