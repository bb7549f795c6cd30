/* One process of the user's ssh client, from the login to a server that exchanges frames with us. Nothing
 * here blocks on a node, so a slow one delays no other. */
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
    /* Called once, unless it is freed first. The connection is then gone. WHY is NULL after the server's
     * "bye". */
    void (*ended)(const Error *why, void *data);
    void *data;
} ConnectionRequest;

Connections *connections_new(Error **err);
void connections_free(Connections *all); /* with any that are left */

/* Serves them for up to a second without entering the main loop, and returns whether a whole one has passed.
 * Time is counted in this way so that none is held against a node while the runner is suspended. */
bool connections_wait(Connections *all);

/* The command line for NODE. The caller frees it. */
GPtrArray *connection_command(const Session *session, const char *node);

Connection *connection_open(Connections *all, const ConnectionRequest *request, Error **err);
void connection_free(Connection *connection); /* not from its own callbacks */

/* Takes FRAME. It is held back until the server is there. */
void connection_send(Connection *connection, GBytes *frame);

bool connection_is_served(const Connection *connection);
double connection_silence(const Connection *connection); /* the seconds since its last frame */
