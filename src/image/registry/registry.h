/* A client for one repository of an OCI registry. Calls block, under a deadline, and give up on Ctrl-C. */
#pragma once

#include "base/data/json.h"
#include "image/reference.h"

typedef enum {
    REGISTRY_OK,
    REGISTRY_NO_IMAGE, /* the repository lacks that tag, digest or platform */
    REGISTRY_NO_REPOSITORY,
    REGISTRY_DENIED,      /* also how many registries answer for a repository that does not exist */
    REGISTRY_UNREACHABLE, /* no answer in time, or one that makes no sense */
    REGISTRY_BAD_ARCHIVE, /* from registry_push, before anything is sent */
    REGISTRY_NOT_BUILT,   /* from image_publish, which could not make the image to send */
} RegistryStatus;

typedef struct {
    bool plain_http;  /* not needed for a registry on loopback */
    double timeout_s; /* for each call, and for each stall of an upload; 0 means 30 */
} RegistryOptions;

typedef struct Registry Registry;

/* Connects to nothing yet. REFERENCE must outlive the result. OPTIONS may be NULL. */
Registry *registry_new(const Reference *reference, const RegistryOptions *options);
void registry_free(Registry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Registry, registry_free)

/* Each call sets ERR unless it returns REGISTRY_OK, and what it gives back is the caller's. */

/* For an image of several platforms this is the digest of their index. */
RegistryStatus registry_digest(Registry *registry, char **digest, Error **err);

/* Every tag of the repository, as reference_sort_tags orders them. The array owns them. */
RegistryStatus registry_tags(Registry *registry, GPtrArray **tags, Error **err);

typedef struct {
    char **entrypoint, **cmd; /* empty if unset */
    char *user, *working_dir; /* "" if unset */
    json_t *labels;           /* may be NULL */
} ImageConfig;

void image_config_clear(ImageConfig *config);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ImageConfig, image_config_clear)

/* Fills a zeroed CONFIG for PLATFORM, which is OS/ARCHITECTURE[/VARIANT], as in linux/arm64. */
RegistryStatus registry_config(Registry *registry, const char *platform, ImageConfig *config, Error **err);

/* Sends the image in the OCI archive at PATH, less the layers that the repository has already. */
RegistryStatus registry_push(Registry *registry, const char *path, char **digest, Error **err);
