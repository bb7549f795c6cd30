/* Asks a registry about one image: whether it is there and how it starts, or else which tags are. */
#pragma once

#include "image/registry/registry.h"

typedef struct {
    RegistryStatus status;
    char *digest; /* NULL unless the tag exists */
    bool has_config;
    ImageConfig config;
    char **newest_tags; /* NULL unless the tag is missing and the repository's tags could be listed */
    guint tag_count;    /* of the whole repository */
} Inspection;

void inspection_clear(Inspection *inspection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inspection, inspection_clear)

/* Fills a zeroed FOUND, and fails unless its status is REGISTRY_OK. If PLATFORM is not NULL, the image must
 * have it, and its config is read. */
bool registry_inspect(Registry *registry, const char *platform, Inspection *found, Error **err);
