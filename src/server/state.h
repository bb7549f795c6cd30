/* What the parts of the server share. */
#pragma once

#include "engine/agents/tuning-agents.h"
#include "engine/ssh/wire/frame.h"

typedef struct {
    const char *const *places;
    const char *programs; /* our own directory */
    /* The run's directory, which outlives us if it has attempts that the runner has yet to save. */
    const char *work;
    int output;
    bool hung_up; /* the runner can no longer be reached, or we were told to end */

    Suite *suite;              /* NULL until the runner has sent it */
    const char *secret;        /* the run's, for its launchers */
    Session native, container; /* `container` has no engine until a member needs it */
    GHashTable *members;       /* by ID */
    Error *unsaved;            /* why a file of the suite's could not be written, or NULL */
    TuningAgents tuning;
    bool tuned; /* as far as the runner knows */
    Pool *pool;
} Server;

/* Sends FRAME, and takes it. It waits for as long as the connection lives and the runner is not reading. */
bool server_emit(GBytes *frame, void *server, Error **err);

/* Takes HEAD, which may be NULL. */
void server_send(Server *server, const char *say, json_t *head);

/* For Session.say. */
void server_remark(void *server, const char *text);

/* Tells the runner if the tuning agent has ended. */
void server_check_tuning(Server *server);
