/* A connection to one node: a process of the user's ssh client, which logs in, installs seatrial and then
 * carries frames to and from the node's server. Nothing here blocks on a node, so a slow node delays no
 * other. */
#pragma once

#include "engine/ssh/install.h"
#include "engine/ssh/wire/frame.h"

typedef struct Connection Connection;

/* All the connections of a session. The main loop serves them, and so does connections_wait. */
typedef struct Connections Connections;

typedef struct {
    const char *const *argv, *const *env; /* both must outlive the connection */
    const Installer *installer;
    const char *directory; /* see installer_script */
    double start_timeout;
    void (*heard)(const Frame *frame, void *data);
    /* Called once when the connection has ended and been freed, unless the caller frees it first. WHY is NULL
     * if the server said "bye". */
    void (*ended)(const Error *why, void *data);
    void *data;
} ConnectionRequest;

Connections *connections_new(Error **err);
void connections_free(Connections *all); /* with any that are left */

/* Serves the connections for up to a second without entering the main loop, and returns whether the
 * one-second timer ticked. Deadlines count these ticks, so that time for which the runner was suspended is
 * not held against a node. */
bool connections_wait(Connections *all);

/* The command line for NODE. The caller frees it. */
GPtrArray *connection_command(const Session *session, const char *node);

Connection *connection_open(Connections *all, const ConnectionRequest *request, Error **err);
void connection_free(Connection *connection); /* not from its own callbacks */

/* Takes FRAME, and holds it back until the server has started. */
void connection_send(Connection *connection, GBytes *frame);

bool connection_is_served(const Connection *connection);
double connection_silence(const Connection *connection); /* the seconds since its last frame */
