/* Reads Kubernetes objects one at a time, since a tree of 10,000 nodes would take gigabytes. */
#pragma once

#include "kube/objects/input.h"

enum { OBJECT_MOST_MIB = 16 };

/* Gets each item of a list, and each document with its items left out. */
typedef void ObjectVisit(json_t *object, void *data);

/* The first reads one document, and the second as many as follow each other. */
bool objects_read_json(SavedInput *input, ObjectVisit *visit, void *data, Error **err);
bool objects_read_yaml(SavedInput *input, ObjectVisit *visit, void *data, Error **err);
