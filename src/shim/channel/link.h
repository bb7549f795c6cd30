/* The shim's end of the protocol. */
#pragma once

#include <stdbool.h>

typedef enum {
    HEARD_NOTHING, /* the deadline passed */
    HEARD_CHILD,   /* a child process ended */
    HEARD_SIGNAL,  /* we were asked to terminate */
    HEARD_HANGUP,  /* the runner has gone */
    HEARD_GO,
    HEARD_STOP,
    HEARD_FETCH,
    HEARD_ACK,
} Heard;

/* DIR is the directory of the two FIFOs, or NULL to use the inherited pipes. This also blocks the signals
 * that link_wait reports. */
bool link_open(const char *dir);
void link_say(const char *word, const char *rest);

/* Returns the roster that came with "go" (see protocol.h), or "". */
const char *link_roster(void);

/* DEADLINE is on clock_now's scale, and may be infinity. */
Heard link_wait(double deadline);

/* Whether "go" has arrived. A member that runs alone may be sent "go" before it is ready, and the wait for
 * its `prepare` script then receives the message. */
bool link_has_heard_go(void);
