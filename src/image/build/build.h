/* Seatrial's own image, made from this host's programs and libraries with no engine and no network. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

#define IMAGE_BIN "/opt/seatrial/bin" /* holds seatrial, seatrial-shim and seatrial-workload */
#define IMAGE_ENTRYPOINT IMAGE_BIN "/seatrial-workload"
#define IMAGE_USER "65532:65532"
#define IMAGE_LOCAL "localhost/" /* begins the name of an image that is in no registry */

/* What it may hold besides those programs. */
typedef enum {
    IMAGE_MPI = 1 << 0,  /* Open MPI */
    IMAGE_CUDA = 1 << 1, /* cuBLAS and NCCL */
    IMAGE_RDMA = 1 << 2, /* the verbs libraries and perftest */
    IMAGE_OPENCL = 1 << 3,
    IMAGE_GPU = IMAGE_CUDA | IMAGE_RDMA,
} ImageParts;

/* The options of `seatrial image build` that add PARTS, each after a space. The caller frees them. */
char *image_options(ImageParts parts);

/* The image says in this label what it has. */
#define IMAGE_PARTS_LABEL "seatrial.contents"

/* What an image whose label is LABEL lacks of PARTS, in words; NULL if nothing, or if LABEL is NULL. The
 * caller frees it. */
char *image_lacks(const char *label, ImageParts parts);

/* A colon-separated list of places to take cuBLAS and NCCL from, for a recipe that names none. */
#define IMAGE_CUDA_VARIABLE "SEATRIAL_CUDA_FROM"

typedef struct {
    ImageParts parts;
    const GPtrArray *cuda_from; /* directories and wheels; without any, this host is searched */
    /* Anything but MPI that this host cannot supply is left out instead of being an error, and image_gaps
     * lists it. */
    bool allow_gaps;
} ImageRecipe;

typedef struct ImageContents ImageContents;

/* Finds the files. POOL owns the result, and whatever had to be unpacked for it. */
const ImageContents *image_gather(const ImageRecipe *recipe, Pool *pool, Error **err);

/* localhost/seatrial:VERSION-HASH, which changes whenever the contents do. */
const char *image_name(const ImageContents *contents);

/* Returns an Error for each thing that was left out under allow_gaps. */
const GPtrArray *image_gaps(const ImageContents *contents);

/* The platform of the image, such as linux/amd64. */
const char *image_host_platform(void);

typedef enum {
    IMAGE_PLAIN, /* quickest to write and to load */
    IMAGE_GZIP,  /* for a registry; the image's ID is the same */
} ImagePacking;

/* Writes the image to PATH, whole or not at all, as an OCI archive that is a docker-archive too. The same
 * files give the same bytes. NAME is what an engine calls it once loaded. */
bool image_write(const ImageContents *contents, const char *path, const char *name, ImagePacking packing,
                 Error **err);
