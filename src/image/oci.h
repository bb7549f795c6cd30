/* What the OCI image format calls things. */
#pragma once

#include "base/data/json.h"

#define OCI_INDEX "application/vnd.oci.image.index.v1+json"
#define OCI_MANIFEST "application/vnd.oci.image.manifest.v1+json"
#define OCI_CONFIG "application/vnd.oci.image.config.v1+json"
#define OCI_LAYER "application/vnd.oci.image.layer.v1.tar"
#define DOCKER_INDEX "application/vnd.docker.distribution.manifest.list.v2+json"
#define DOCKER_MANIFEST "application/vnd.docker.distribution.manifest.v2+json"
#define DOCKER_CONFIG "application/vnd.docker.container.image.v1+json"

enum { OCI_DEEPEST_INDEX = 4, OCI_LARGEST_DOCUMENT = 8 << 20 };

/* "sha256:..." of BYTES. The caller frees it. */
char *oci_digest(const void *bytes, size_t size);
bool oci_digest_matches(const char *digest, const void *bytes, size_t size);

/* The digest that DESCRIPTOR points to, or NULL unless it has one that is safe in a path or URL. */
const char *oci_descriptor_digest(const json_t *descriptor);

/* Where an archive keeps that blob. The caller frees it. */
char *oci_blob_path(const char *digest);
