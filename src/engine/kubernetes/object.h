/* Looking into Kubernetes objects, any part of which may be missing. */
#pragma once

#include "base/data/json.h"
#include "base/text.h"

#define CORE_API "/api/v1"
#define BATCH_API "/apis/batch/v1"
#define LEASE_API "/apis/coordination.k8s.io/v1"

#define NAME_PREFIX "seatrial-" /* then the run's id, and for a Job "-" and the member's */

#define LABEL_OURS "app.kubernetes.io/managed-by"
#define LABEL_RUN "seatrial/run"
#define LABEL_MEMBER "seatrial/member"
#define LABEL_STEP "seatrial/step"

#define LABEL_ARCHITECTURE "kubernetes.io/arch"

#define WORKLOAD_CONTAINER "workload"

/* Never NULL. */
static inline const char *text_at(const json_t *object, const char *path)
{
    return json_text_at(object, path) ?: "";
}

static inline const char *name_of(const json_t *object)
{
    return text_at(object, "metadata.name");
}

static inline const char *label_of(const json_t *object, const char *label)
{
    return json_string_value(json_object_get(json_at(object, "metadata.labels"), label)) ?: "";
}

/* The item of LIST whose KEY is VALUE, or NULL. */
static inline json_t *item_with(const json_t *list, const char *key, const char *value)
{
    EACH_JSON(item, list)
        if (text_is(json_text_at(item, key), value))
            return item;
    return NULL;
}

static inline json_t *condition_of(const json_t *object, const char *type)
{
    return item_with(json_at(object, "status.conditions"), "type", type);
}

static inline bool condition_is(const json_t *object, const char *type, const char *status)
{
    return text_is(json_text_at(condition_of(object, type), "status"), status);
}

static inline json_t *workload_status(const json_t *pod)
{
    return item_with(json_at(pod, "status.containerStatuses"), "name", WORKLOAD_CONTAINER);
}
