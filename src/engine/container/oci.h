/* Podman and docker, whose clients are close enough to be one engine. */
#pragma once

#include "engine/container/client.h"

#define LABEL_RUN "seatrial.run"
#define LABEL_OWNER "seatrial.owner"

bool oci_fetch(Session *session, Image *image, Error **err);
void oci_retire(Session *session, const Member *member, CaseFacts *facts);
void oci_remove_images(Session *session); /* those that oci_retire has not removed */

/* Names this process in a way that a later one can check: host, process ID and start time. */
char *oci_owner(void);

/* Kills and removes a container, and says so if that fails. */
bool oci_remove_container(const Session *session, const char *name);

/* Removes the containers of the session's run or, if it has none, of every runner here that has died. */
bool oci_sweep(Session *session, int *count, Error **err);
