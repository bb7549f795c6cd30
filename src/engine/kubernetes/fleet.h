/* A run's Jobs on the cluster. Three watches serve them all: of its Jobs, its pods, and events. */
#pragma once

#include "engine/engine.h"
#include "kube/kube.h"

typedef struct Fleet Fleet;

/* What is known of one member's Job. Any object may be NULL. */
typedef struct {
    json_t *job, *pod, *job_event, *pod_event;
    bool job_deleted, pod_deleted;
    bool pulling;                /* it has had to pull an image */
    bool crowded;                /* other pods of the run were about when JOB_EVENT came */
    void (*changed)(void *data); /* also called a few times a second, for whatever depends on time */
    void *data;
} Sighting;

/* Learns first what an earlier runner left. EVENTS: whether they may be read. */
Fleet *fleet_new(const Session *session, Kube *kube, bool events, Error **err);
void fleet_free(Fleet *fleet);

Kube *fleet_kube(const Fleet *fleet);
const Error *fleet_failure(const Fleet *fleet); /* why contact is lost for good, or NULL */

/* The calls go on until fleet_dismiss, which also deletes the Job, or fleet_spare, which keeps it for later.
 */
Sighting *fleet_follow(Fleet *fleet, const char *member, void (*changed)(void *data), void *data);
void fleet_dismiss(Fleet *fleet, const char *member);
void fleet_spare(Fleet *fleet, const char *member);

const json_t *fleet_job(const Fleet *fleet, const char *member); /* NULL unless it exists */
void fleet_delete_job(Fleet *fleet, const char *member);         /* in the background */

/* Deletes the Jobs that an earlier runner left and nobody follows or has spared. */
void fleet_dismiss_strays(Fleet *fleet);

/* Whether a Job may still hold a result that is not in the journal. */
bool fleet_holds_results(const Fleet *fleet);

/* Waits a little for the deleted pods to go, so that the next run finds their nodes free. */
void fleet_await_departure(const Fleet *fleet);
