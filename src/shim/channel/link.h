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

/* DIR holds the FIFOs; NULL means the inherited pipes. Blocks the signals that link_wait reports. */
bool link_open(const char *dir);
void link_say(const char *word, const char *rest);

/* What followed "go". */
const char *link_roster(void);

/* DEADLINE is on clock_now's scale, and may be infinity. */
Heard link_wait(double deadline);

/* A member that is alone may be told to go before it is ready, and so while another wait is listening. */
bool link_has_heard_go(void);
