/* A run's Jobs on the cluster. Three watches serve them all: of its Jobs, its pods, and events. */
#pragma once

#include "engine/engine.h"
#include "kube/kube.h"

typedef struct Tracker Tracker;

/* What is known of one member's Job. Any object may be NULL, and lacks the parts that unread.h tells of. */
typedef struct {
    json_t *job, *pod, *job_event, *pod_event;
    bool job_deleted, pod_deleted;
    bool pulling;                /* it has had to pull an image */
    bool crowded;                /* other pods of the run were about when JOB_EVENT came */
    void (*changed)(void *data); /* also called at intervals, for whatever depends on time */
    void *data;
} Observation;

/* A line of progress is cut short, and the API server's messages are long, so a hint gets a line of its own.
 * ERROR may be NULL. */
static inline void say_hint(const Session *session, const Error *error)
{
    if (error && error->hint)
        session_say(session, "hint: %s", error->hint);
}

/* Learns first what an earlier runner left. EVENTS: whether they may be read. */
Tracker *tracker_new(const Session *session, Kube *kube, bool events, Error **err);
void tracker_free(Tracker *tracker);

Kube *tracker_kube(const Tracker *tracker);
const Error *tracker_failure(const Tracker *tracker); /* why contact is lost for good, or NULL */

/* Calls CHANGED for MEMBER until it is dismissed, which deletes its Job, or spared, which leaves the Job for
 * a later step or a resumed run to collect. */
Observation *tracker_follow(Tracker *tracker, const char *member, void (*changed)(void *data), void *data);
void tracker_dismiss(Tracker *tracker, const char *member);
void tracker_spare(Tracker *tracker, const char *member);

/* The Job that an earlier runner left for MEMBER, with its pod's variables; NULL unless it still exists. */
const json_t *tracker_job(const Tracker *tracker, const char *member);
void tracker_delete_job(Tracker *tracker, const char *member); /* in the background */

/* The cluster's controllers and its scheduler deal with some tens of pods a second. This is when they last
 * placed one that was asked for before MEMBER's, if that has no node yet; otherwise 0. */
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
