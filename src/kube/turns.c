#include "kube/turns.h"

#include "base/os/alarm.h"
#include "base/os/clock.h"
#include "base/os/descriptors.h"
#include "kube/internal.h"

#include <math.h>

/* An API server by default serves 200 writes at once, for all its clients. A log or a download has a file
 * open beside its connection. */
static const struct {
    int slots, descriptors_each;
    double turn_s;
} kinds[TURNS_KINDS] = {
    [TURNS_REQUESTS] = { 48, 1, INFINITY },  [TURNS_FOLLOWING] = { 256, 2, 5 },
    [TURNS_PROMPT] = { 64, 2, 2 },           [TURNS_GO] = { 64, 1, INFINITY },
    [TURNS_DOWNLOADS] = { 16, 2, INFINITY },
};

enum { UNQUEUED_DESCRIPTORS = 12 }; /* for watches, the heartbeat and the main loop */

struct Turns {
    guint slots;
    double turn_s;
    GQueue active, waiting; /* of Ticket, in order of arrival */
    Alarm alarm;
};

/* Scales the slots down to fit the user's limit on open files. Raising our own limit would not help, since
 * the proxy holds the other end of each connection. */
static void make_turns(Kube *kube)
{
    double wanted = 0;
    for (int kind = 0; kind < TURNS_KINDS; kind++)
        wanted += kinds[kind].slots * kinds[kind].descriptors_each;
    double share = CLAMP((double)(descriptors_spare() - UNQUEUED_DESCRIPTORS) / wanted, 0, 1);
    for (int kind = 0; kind < TURNS_KINDS; kind++) {
        kube->turns[kind] = g_new(Turns, 1);
        *kube->turns[kind] = (Turns){ (guint)fmax(1, share * kinds[kind].slots), kinds[kind].turn_s };
    }
}

Turns *kube_turns(Kube *kube, TurnsKind kind)
{
    if (!kube->turns[kind])
        make_turns(kube);
    return kube->turns[kind];
}

void turns_free(Turns *turns)
{
    if (turns)
        alarm_clear(&turns->alarm);
    g_free(turns);
}

bool turns_have_room(const Turns *turns)
{
    return turns->active.length < turns->slots && turns->waiting.length == 0;
}

static GQueue *queue_of(const Ticket *ticket)
{
    return ticket->has_slot ? &ticket->turns->active : &ticket->turns->waiting;
}

static void join(Ticket *ticket, bool has_slot)
{
    ticket->has_slot = has_slot;
    ticket->since = clock_now();
    ticket->link = (GList){ ticket };
    g_queue_push_tail_link(queue_of(ticket), &ticket->link);
}

/* The seconds until the queue can move, or until a ticket can be asked to give up its slot. */
static double time_to_wait(Turns *turns)
{
    if (turns->waiting.length == 0)
        return INFINITY;
    if (turns->active.length < turns->slots)
        return 0;
    const Ticket *oldest = g_queue_peek_head(&turns->active);
    return fmax(0, oldest->since + turns->turn_s - clock_now());
}

static void move_queue(void *data);

static void plan_move(Turns *turns)
{
    double seconds = time_to_wait(turns);
    if (isfinite(seconds))
        alarm_set(&turns->alarm, seconds, move_queue, turns);
}

static void move_queue(void *data)
{
    Turns *turns = data;
    for (guint left = 2 * turns->slots; left > 0 && time_to_wait(turns) == 0; left--) {
        bool room = turns->active.length < turns->slots;
        Ticket *ticket = g_queue_pop_head_link(room ? &turns->waiting : &turns->active)->data;
        join(ticket, true);
        (room ? ticket->granted : ticket->wanted)(ticket->data);
    }
    plan_move(turns);
}

bool turns_ask(Turns *turns, Ticket *ticket)
{
    ticket_leave(ticket);
    ticket->turns = turns;
    join(ticket, turns_have_room(turns));
    if (!alarm_is_set(&turns->alarm))
        plan_move(turns);
    return ticket->has_slot;
}

void ticket_leave(Ticket *ticket)
{
    if (!ticket->turns)
        return;
    g_queue_unlink(queue_of(ticket), &ticket->link);
    Turns *turns = g_steal_pointer(&ticket->turns);
    if (ticket->has_slot)
        plan_move(turns);
    ticket->has_slot = false;
}
