/* Finds JSON objects among other output. Unlike json_parse, it gives what there is of one that is cut off,
 * and is quick because it builds only the members that are asked for. */
#pragma once

#include "readers/trial.h"

typedef struct {
    const char *at;
    const char *mark;        /* a dotted path that the objects wanted have */
    const char *const *keys; /* the members to keep, at any depth. With a final *, all beneath it too */
    /* Of the object that was last found: */
    long line;
    bool broken, cut; /* it is not valid; and that is because the text ends */
    /* Private: */
    const char *counted;
} Documents;

/* The next object that has the mark, or that is broken and might have had it; or NULL. Of a broken one, it
 * has the values that are certainly whole. The caller owns it. */
json_t *documents_next(Documents *in);

/* Fails TRIAL if the object that was last found is broken. */
void documents_vouch(const Documents *documents, Trial *trial);
