/* Seatrial's own image, made from this host's programs and libraries with no engine and no network. */
#pragma once

#include "base/error.h"

#define IMAGE_BIN "/opt/seatrial/bin" /* holds seatrial, seatrial-shim and seatrial-workload */
#define IMAGE_ENTRYPOINT IMAGE_BIN "/seatrial-workload"
#define IMAGE_USER "65532:65532"

typedef enum {
    IMAGE_BASIC,
    IMAGE_WITH_MPI, /* this host's Open MPI too */
} ImageKind;

/* localhost/seatrial:VERSION-HASH, which changes whenever the image's contents would. Writes nothing. */
char *image_builtin_name(ImageKind kind, Error **err);

/* The platform of that image, such as linux/amd64. */
const char *image_host_platform(void);

typedef enum {
    IMAGE_PLAIN, /* quickest to write and to load */
    IMAGE_GZIP,  /* for a registry; the image's ID is the same */
} ImagePacking;

/* Writes the image to PATH, whole or not at all, as an OCI archive that is a docker-archive too. The same
 * files give the same bytes. NAME is what an engine calls it once loaded; NULL means image_builtin_name. */
bool image_build(const char *path, const char *name, ImageKind kind, ImagePacking packing, Error **err);
