/* Reads Kubernetes objects from a saved file one at a time, so that its size does not matter. */
#pragma once

#include "base/data/json.h"

#define NIC_INFO "networking.gke.io/nic-info" /* the one annotation that is kept */

enum { OBJECT_MOST_MIB = 16, OBJECT_MOST_DEPTH = 64 };

/* A file that is read in pieces. */
typedef struct {
    const char *name;
    int fd; /* -1 once all of it is in the buffer */
    GString *buffer;
    size_t at;
    long line;
    int failure; /* an errno, or 0 */
} Source;

/* The next line, with its line end, without taking it; NULL at the end. It lasts until the next call. */
const char *source_peek_line(Source *source, size_t *size);
void source_skip_line(Source *source, size_t size);
/* Reads until the buffer holds SIZE bytes that are not yet taken, or there are no more. */
bool source_has(Source *source, size_t size);

/* Gets each item of a list, and each document with its items left out. */
typedef void ObjectVisit(json_t *object, void *data);

/* Both read any number of documents. They drop bulky fields that no rule reads, such as managedFields. */
bool objects_read_json(Source *source, ObjectVisit *visit, void *data, Error **err);
bool objects_read_yaml(Source *source, ObjectVisit *visit, void *data, Error **err);
