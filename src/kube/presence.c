/* Distinguishes a silent pod from a stalled connection. A suspended proxy neither refuses nor closes
 * anything, so only an answer to a fresh request shows that news can get through. */
#include "base/os/clock.h"
#include "kube/call.h"
#include "kube/internal.h"

#include <math.h>

enum {
    SLOW_S = 5, /* an answer that takes longer counts as an absence */
    LEAST_CATCH_UP_S = 1,
    MOST_CATCH_UP_S = 15,
};

static void on_answer(KubeStatus status, G_GNUC_UNUSED json_t *reply, G_GNUC_UNUSED const Error *error,
                      void *data)
{
    Presence *presence = data;
    double now = clock_now();
    presence->call = NULL;
    if (status == KUBE_UNREACHABLE)
        return;
    presence->caught_up = now + CLAMP(now - presence->asked, LEAST_CATCH_UP_S, MOST_CATCH_UP_S);
}

bool kube_has_caught_up(Kube *kube, double since)
{
    Presence *presence = &kube->presence;
    if (presence->caught_up && clock_now() >= presence->caught_up) {
        presence->known = presence->asked;
        presence->caught_up = 0;
    }
    if (presence->known >= since)
        return !kube_is_away(kube);
    if (!presence->call && !presence->caught_up) {
        presence->asked = clock_now();
        presence->call =
            kube_call(kube, &(KubeRequest){ .path = "/version", .seconds = INFINITY, .unqueued = true },
                      on_answer, presence);
    }
    return false;
}

bool kube_is_slow(const Kube *kube)
{
    return kube->presence.call && clock_now() > kube->presence.asked + SLOW_S;
}
