/* A session with nodes that are reached by ssh. Each has one connection, to a server (src/server/) that runs
 * its members with the engines for one machine. */
#pragma once

#include "base/os/process.h"
#include "engine/ssh/connection.h"

typedef struct Host Host;

/* How a member hears from its host: `heard` for each frame that names the member, and `lost` when the
 * connection ends. */
typedef struct HostListener {
    void (*heard)(struct HostListener *listener, const Frame *frame);
    void (*lost)(struct HostListener *listener, const Error *why);
} HostListener;

struct Host {
    Session *session;
    const char *name;       /* as ssh is given it */
    Connection *connection; /* NULL while there is none */
    Error *failure;         /* why the last connection ended, without the node's name */
    bool given_up;          /* the last connection never reached a server, so no other is tried */
    bool dismissed;         /* see host_dismiss */
    bool untidy;            /* a server was lost, and may have left files */
    bool tuned;             /* this connection's server holds the run's settings */
    json_t *welcome;        /* the server's, once there has been one */
    long serial;            /* of the last question */
    json_t *answer;         /* the answer to that question, or NULL */
    GHashTable *listeners;  /* by member ID */
    GHashTable *sent;       /* the paths in the suite's directory that this connection has carried */
};

typedef struct {
    const char *run; /* the run's ID, as used in directory names on the nodes */
    const char *secret;
    char **env;
    Connections *connections; /* these two are made with the first connection */
    Installer *installer;
    GPtrArray *hosts;
    GHashTable *by_name;
    GPtrArray *surveyed;     /* of Host: those that the suite runs on */
    GHashTable *suite_files; /* see suite-files.c */
    size_t suite_bytes;
    GHashTable *pulled; /* the images that every node has been told to fetch */
    Pool *pool;
} Ssh;

Ssh *ssh_new(const Session *session, const char *secret);

/* Has each server remove its files and end, and frees the session's state. */
void ssh_close(Session *session);

/* The host of that NAME. It is not connected yet. */
Host *ssh_host(Session *session, const char *name);

/* Whether it cannot be used for the rest of the session. Its `failure` says why. */
static inline bool host_is_barred(const Host *host)
{
    return host->dismissed || (host->given_up && !host->connection);
}

/* Starts a connection unless there is one. Fails, without naming the node, if it is barred. */
bool host_connect(Host *host, Error **err);

/* Ends its connection, with WHY as the cause. */
void host_drop(Host *host, const Error *why);

/* Refuses every further use of it, with WHY as the cause. Its server ends with the session. */
void host_dismiss(Host *host, const Error *why);

/* Takes HEAD, and does nothing if there is no connection. */
void host_send(Host *host, const char *say, json_t *head);

/* Connects if need be, and sends a question in place of any earlier one. */
void host_ask(Host *host, const char *say, json_t *head);

/* Waits until each of HOSTS has answered or has no connection. One whose server takes more than SECONDS loses
 * its connection. It does not enter the main loop. */
void hosts_await(const GPtrArray *hosts, double seconds, CaptureMode mode);
void host_await(Host *host, double seconds, CaptureMode mode);

/* Call this after the wait. Returns the answer, or NULL with the server's error or the connection's. */
json_t *host_answer(const Host *host, Error **err);
