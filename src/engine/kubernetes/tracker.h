/* A run's Jobs on the cluster. Three watches serve them all: of its Jobs, its pods, and events. */
#pragma once

#include "engine/engine.h"
#include "kube/kube.h"

typedef struct Tracker Tracker;

/* What is known of one member's Job. Any object may be NULL, and the keys listed in unread.h have been
 * removed from each. */
typedef struct {
    json_t *job, *pod, *job_event, *pod_event;
    bool job_deleted, pod_deleted;
    bool pulling;                /* it has had to pull an image */
    bool crowded;                /* other pods of the run existed when job_event arrived */
    void (*changed)(void *data); /* also called at intervals, for whatever depends on time */
    void *data;
} Observation;

/* Prints ERROR's hint, if it has one, on a line of its own. Progress lines are truncated and the API server's
 * messages are long, so the hint would otherwise be lost. ERROR may be NULL. */
static inline void say_hint(const Session *session, const Error *error)
{
    if (error && error->hint)
        session_say(session, "hint: %s", error->hint);
}

/* Lists what an earlier runner left, and then starts the watches. EVENTS says whether the user may read
 * events. */
Tracker *tracker_new(const Session *session, Kube *kube, bool events, Error **err);
void tracker_free(Tracker *tracker);

Kube *tracker_kube(const Tracker *tracker);
const Error *tracker_failure(const Tracker *tracker); /* why contact is lost for good, or NULL */

/* tracker_follow calls CHANGED on any news of MEMBER, until one of the next two is called. tracker_dismiss
 * deletes the member's Job. tracker_spare leaves the Job for a later step or a resumed run to collect. */
Observation *tracker_follow(Tracker *tracker, const char *member, void (*changed)(void *data), void *data);
void tracker_dismiss(Tracker *tracker, const char *member);
void tracker_spare(Tracker *tracker, const char *member);

/* The Job that an earlier runner left for MEMBER, with its pod's variables; NULL unless it still exists. */
const json_t *tracker_job(const Tracker *tracker, const char *member);
void tracker_delete_job(Tracker *tracker, const char *member); /* in the background */

/* The cluster's controllers and scheduler handle only some tens of pods a second, so a pod may be waiting
 * behind others. If MEMBER's pod has no node yet and the last pod to be placed was created before it, this
 * returns when that happened. Otherwise it returns 0. */
double tracker_backlog_moved(const Tracker *tracker, const char *member);

guint tracker_count_followed(const Tracker *tracker);

/* Whether STEP has ended without a result, and no later step of its case has had one. Its Job, if it is still
 * there, is then for the next step to take over. */
bool step_may_have_left_job(const Step *step);

/* Deletes the Jobs whose results an earlier runner had journalled when it was killed. */
void tracker_dismiss_journalled(Tracker *tracker);

/* Deletes the Jobs that an earlier runner left and nobody follows or has spared. */
void tracker_dismiss_strays(Tracker *tracker);

/* Whether a Job may still hold a result that is not in the journal. */
bool tracker_holds_results(const Tracker *tracker);

/* Waits a little for the deleted pods to go, so that the next run finds their nodes free. */
void tracker_await_departure(const Tracker *tracker);
