/* A number of seats, and a queue for them. Each stands for a connection to the API server, so that neither
 * the server's load nor our count of open files grows with the number of pods. */
#pragma once

#include "kube/kube.h"

typedef struct Turns Turns;

typedef enum {
    TURNS_REQUESTS,  /* any call that is not `unqueued` takes one of these by itself */
    TURNS_FOLLOWING, /* the logs of running pods */
    TURNS_PROMPT,    /* the logs that are known to have news, when there is no room among those */
    TURNS_GO,        /* telling pods to start, which must not wait for any download */
    TURNS_DOWNLOADS,
    TURNS_KINDS,
} TurnsKind;

Turns *kube_turns(Kube *kube, TurnsKind kind);
void turns_free(Turns *turns); /* which may be NULL, and must have no tickets */

/* The owner fills in the first three and zeroes the rest. The callbacks come from the main loop. */
typedef struct {
    void (*granted)(void *data); /* it has waited, and now has a seat */
    /* For logs: it has had its seat for a few seconds, and others are waiting. Repeated until it leaves. */
    void (*wanted)(void *data);
    void *data;
    Turns *turns; /* NULL unless it has a seat or waits for one */
    bool seated;
    double since;
    GList link;
} Ticket;

bool turns_have_room(const Turns *turns);

/* Returns whether TICKET has a seat at once. Otherwise it joins the queue. It first leaves any other. */
bool turns_ask(Turns *turns, Ticket *ticket);

/* Gives up its seat, or its place in the queue, if it has either. */
void ticket_leave(Ticket *ticket);

static inline bool ticket_waits(const Ticket *ticket)
{
    return ticket->turns && !ticket->seated;
}
