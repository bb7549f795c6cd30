/* The files of seatrial's own image, while they are gathered and afterwards. */
#pragma once

#include "base/data/json.h"
#include "image/build/build.h"

/* It has at most one of SOURCE, TEXT and LINK. */
typedef struct {
    const char *path; /* without the leading slash; a directory's ends in one */
    int mode;
    const char *source; /* a file of this host */
    const char *text;
    const char *link; /* the target of a symbolic link */
} ImageFile;

/* Files that change at different times go in different layers, so that a registry and the nodes keep one copy
 * of the large layers across every variant of the image and every rebuild of seatrial. */
typedef enum {
    IMAGE_LAYER_SYSTEM,
    IMAGE_LAYER_CUDA,
    IMAGE_LAYER_RDMA,
    IMAGE_LAYER_OPENCL,
    IMAGE_LAYER_PROGRAMS,
    IMAGE_LAYERS,
} ImageLayer;

struct ImageContents {
    GPtrArray *layers[IMAGE_LAYERS]; /* of ImageFile, parent directories included; some may be empty */
    json_t *config;                  /* Entrypoint, Env and so on */
    const char *name;
    GPtrArray *gaps;
    Pool *pool;

    /* The fields below are used only while the files are gathered. */
    const ImageRecipe *recipe;
    ImageLayer layer;        /* the one that is being filled */
    const char *workload;    /* seatrial-workload on this host */
    const char *loader;      /* the dynamic loader; NULL if the programs have none */
    const char *library_dir; /* libc's, where the loader looks even if a suite replaces LD_LIBRARY_PATH */
    int cuda_major;          /* the CUDA major version of the added cuBLAS, which NCCL must match */
    GHashTable *paths;       /* of every file so far, in any layer */
    GHashTable *copies;      /* from a library's real path on this host to its path in the image */
};

/* Adds FILE and its parents, unless the image has that path already. */
void contents_add(ImageContents *contents, ImageFile file);

/* Adds the file SOURCE at the absolute PATH. */
void contents_add_copy(ImageContents *contents, const char *path, const char *source);

/* Adds the library SOURCE as NAME, which is a path if it has a slash. A second name for one library becomes a
 * link, since the loader would take two copies for two libraries. */
void contents_add_library(ImageContents *contents, const char *name, const char *source);

/* Adds every library in LIBRARIES, a table from libraries.h. */
void contents_add_libraries(ImageContents *contents, GHashTable *libraries);

/* Adds the libraries that the program or library FILE needs, or on failure nothing. */
bool contents_add_needs(ImageContents *contents, const char *file, Error **err);

/* The real path of the library that this host's loader finds for NAME, or NULL. */
const char *contents_find_library(ImageContents *contents, const char *name);

/* The paths in DIR that match PATTERN, in order. */
GPtrArray *contents_match(ImageContents *contents, const char *dir, const char *pattern);

/* The directory that PATH is in. */
const char *contents_parent(ImageContents *contents, const char *path);
