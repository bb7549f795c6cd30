/* What goes into seatrial's own image. */
#pragma once

#include "base/data/json.h"
#include "image/build/build.h"

typedef struct {
    const char *path; /* without the leading slash; a directory's ends in one */
    int mode;
    const char *source; /* a file of this host, or NULL */
    const char *text;   /* the content of a file that has no source */
} ImageFile;

/* The libraries lie apart from the programs, so that a rebuilt seatrial shares them with the last one. */
enum { LAYER_SYSTEM, LAYER_PROGRAMS, IMAGE_LAYERS };

typedef struct {
    GPtrArray *layers[IMAGE_LAYERS]; /* of ImageFile, sorted by path, parent directories included */
    json_t *config;                  /* Entrypoint, Env and so on */
} Contents;

/* POOL owns the result. */
Contents *contents_gather(ImageKind kind, Pool *pool, Error **err);
