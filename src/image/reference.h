/* Image names, as the engines read them: [docker://|oras://][REGISTRY/]REPOSITORY[:TAG][@DIGEST]. */
#pragma once

#include "base/error.h"

typedef struct {
    char *registry;   /* host[:port] in lower case; docker.io if none was written */
    char *repository; /* with library/ before a one-part name on docker.io */
    char *tag;        /* "latest" if neither a tag nor a digest was written; NULL beside a digest alone */
    char *digest;     /* "sha256:...", or NULL */
} Reference;

Reference *reference_parse(const char *text, Error **err);
void image_reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, image_reference_free)

/* In full, without a prefix: docker.io/library/debian:12. The caller frees it. */
char *reference_format(const Reference *reference);

/* NAME without apptainer's docker:// prefix, so that one suite can serve every engine. Not a copy. */
const char *reference_without_scheme(const char *name);

bool reference_is_tag(const char *text);
bool reference_is_digest(const char *text);

/* Sorts an array of tags: versions, newest first (1.10, v1.9, 1.9-rc2), then other names alphabetically. */
void reference_sort_tags(GPtrArray *tags);
