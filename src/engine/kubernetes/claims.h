/* GPUs that a DRA driver serves. A pod gets them through a ResourceClaimTemplate, which the run makes unless
 * the suite brings its own in pod.claims. */
#pragma once

#include "engine/kubernetes/lease.h"

/* The name of the run's template for MEMBER, or NULL if it needs none. The caller frees it. */
char *claims_template_name(const Session *session, const Member *member);

/* Creates that template, unless its name is in SENT, a set that owns its keys. The run's Lease owns it. */
bool claims_send(const Session *session, Kube *kube, const Lease *lease, const Member *member,
                 GHashTable *sent, Error **err);
