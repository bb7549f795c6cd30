/* One attempt on the cluster, from creating its Job to filling in its outcome. This is the transport of a
 * RemoteJob: it hears from the tracker's watches and the pod's log, and speaks through pods/proxy. */
#pragma once

#include "engine/kubernetes/tracker.h"
#include "engine/remote/remote-job.h"

/* Creates the Job from MANIFEST, unless it is ADOPTED, and follows it. IMAGES_COMPARED is the session's cache
 * for image_is_unchanged. */
void pod_job_begin(Job *job, Tracker *tracker, GHashTable *images_compared, const json_t *manifest,
                   bool adopted);

/* Whether it ended because its node cannot pull the image for builtins. */
bool pod_job_lacks_builtin_image(const Job *job);

void pod_job_release(Job *job, Tracker *tracker);
