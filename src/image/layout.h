/* Reads the one image in an OCI archive. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

typedef struct {
    const char *digest;
    const char *manifest_type; /* NULL for a layer or a config */
    GBytes *bytes;
} Blob;

/* The image's blobs, each after those that it refers to, so the last is its manifest or index. POOL owns
 * them. Layers are checked by size alone, since whoever receives one hashes it. */
GPtrArray *layout_read(Pool *pool, GBytes *archive, Error **err);
