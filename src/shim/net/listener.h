/* The little HTTP that pods/proxy needs. The listener is open only at the barrier and while files wait, never
 * while the workload runs. */
#pragma once

/* Listens on a free port, since the network may be the node's. Returns the socket, or -1. */
int listener_open(int *port);

/* Binds a free port without listening, to keep it for the workload to use later. */
int listener_reserve(int *port);

/* Takes one caller. If it has TOKEN and asks for GET PATH, returns its socket with the reply's head sent:
 * the body is whatever is written before the socket is closed. Otherwise turns it away and returns -1. */
int listener_answer(int listener, const char *token, const char *path);

/* What followed "?" in the path that was last asked for. */
const char *listener_query(void);
