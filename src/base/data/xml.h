/* Walks the elements of an XML document. Nothing outside it is read, and declared entities are refused. */
#pragma once

#include "base/error.h"

typedef struct XmlWalk XmlWalk;
struct XmlWalk {
    /* ID is the attribute of that name, or NULL. */
    void (*enter)(XmlWalk *walk, const char *name, const char *id);
    /* TEXT is what has come since the last tag, without blanks around it and cut at 64 KiB. */
    void (*leave)(XmlWalk *walk, const char *name, const char *text);
    void *data;
    /* The caller sets this to the number of the text's first line. The walk updates it to the line of the
     * current tag, or of the error. */
    long line;
    int depth; /* of the current element; the root's is 1 */
};

/* Walks to the end of the root element, whatever follows it. TEXT is UTF-8. */
bool xml_walk(XmlWalk *walk, const char *text, size_t size, Error **err);
