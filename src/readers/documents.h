/* Finds JSON objects among other output, for jansson to parse. */
#pragma once

#include "readers/tool-run.h"

enum { DOCUMENT_MOST_MIB = 256 }; /* a tree takes many times the memory of its text */

/* An iterator. Initialise it with { TEXT, MARK }, and call documents_next until that returns false, which
 * also frees it. */
typedef struct {
    const char *at;
    const char *mark; /* a key that the wanted objects have */
    /* Of the object that was last found: */
    json_t *object; /* NULL if it is broken */
    long line;      /* where it starts, or where it breaks */
    enum { DOCUMENT_WHOLE, DOCUMENT_CUT, DOCUMENT_INVALID, DOCUMENT_TOO_LARGE } state;
    /* Private: */
    const char *end, *counted;
    char *mended;
} Documents;

/* Finds the next object that has the mark, or that is cut off and might have had it. */
bool documents_next(Documents *in);

/* Fails RUN if the object that was last found is broken. */
void documents_check(const Documents *documents, ToolRun *run);
