/* A run's Lease has three jobs. It owns every object that the run creates in its namespace, so that deleting
 * it removes them all. It lists what engine.setup installed elsewhere. And its heartbeat lets `clean` tell a
 * live run from a dead one. */
#pragma once

#include "engine/engine.h"
#include "kube/kube.h"

typedef struct Lease Lease;

/* Creates it, or takes it over from an earlier runner. It is renewed from the main loop. */
Lease *lease_acquire(Kube *kube, const Session *session, Error **err);
void lease_free(Lease *lease);

void lease_renew_if_due(Lease *lease);                /* for long waits outside the main loop */
void lease_adopt(const Lease *lease, json_t *object); /* makes it the owner of an object yet to be created */

/* Labels OBJECT, which is about to be created at PATH, as this run's, and lists it. */
bool lease_note_installed(Lease *lease, json_t *object, const char *path, Error **err);

/* Deletes it, with all that it owns and lists. */
bool lease_end(Lease *lease, Error **err);

/* Implements Engine.clean: removes the runs whose runners have died. */
bool leases_clean(const Session *session, Kube *kube, int *count, Error **err);

/* Whether the run has objects on the cluster, and its runner has died. */
bool lease_is_abandoned(Kube *kube, const char *run_id);
