/* Limits the connections to the API server, so that neither the server's load nor our open files grow with
 * the number of pods. A Turns is a counting semaphore: a number of slots, one for each connection, and a
 * queue of Tickets that wait for one. */
#pragma once

#include "kube/kube.h"

typedef struct Turns Turns;

typedef enum {
    TURNS_REQUESTS,  /* taken automatically by any call that is not `unqueued` */
    TURNS_FOLLOWING, /* the logs of running pods */
    /* Logs that are known to have news, when TURNS_FOLLOWING is full. */
    TURNS_PROMPT,
    TURNS_GO, /* telling pods to start, which must not wait for any download */
    TURNS_DOWNLOADS,
    TURNS_KINDS,
} TurnsKind;

Turns *kube_turns(Kube *kube, TurnsKind kind);
void turns_free(Turns *turns); /* TURNS may be NULL, and must have no tickets */

/* One claim on a slot. The owner fills in the first three fields and zeroes the rest. The callbacks come from
 * the main loop. */
typedef struct {
    void (*granted)(void *data); /* it has waited, and now has a slot */
    /* For logs: it has had its slot for a few seconds, and others are waiting. This is called again until it
     * leaves. */
    void (*wanted)(void *data);
    void *data;
    Turns *turns; /* NULL unless it has a slot or waits for one */
    bool has_slot;
    double since;
    GList link;
} Ticket;

bool turns_have_room(const Turns *turns);

/* Returns true if TICKET gets a slot at once, and otherwise queues it. It first gives up any slot or place
 * that it had. */
bool turns_ask(Turns *turns, Ticket *ticket);

/* Gives up the ticket's slot, or its place in the queue, if it has either. */
void ticket_leave(Ticket *ticket);

static inline bool ticket_waits(const Ticket *ticket)
{
    return ticket->turns && !ticket->has_slot;
}
