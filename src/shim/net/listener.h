/* A minimal HTTP server, which the runner reaches through Kubernetes' pods/proxy. It listens only at the
 * barrier and while files wait to be fetched, never while the workload runs. */
#pragma once

/* Listens on any free port, since the pod may share its node's network. Returns the socket, or -1. */
int listener_open(int *port);

/* Binds a free port without listening, to keep it for the workload to use later. */
int listener_reserve(int *port);

/* Accepts one connection. If the request has TOKEN and is GET PATH, this sends the reply's header and returns
 * the socket; the caller writes the body and closes it. Otherwise it refuses the request and returns -1. */
int listener_answer(int listener, const char *token, const char *path);

/* What followed "?" in the path that was last asked for. */
const char *listener_query(void);
