/* Reads Kubernetes objects one at a time, since a tree of 10,000 nodes would take gigabytes. */
#pragma once

#include "kube/objects/input.h"

enum { OBJECT_MOST_MIB = 16 };

/* Called for each item of a list, and for each document with its items left out. */
typedef void ObjectVisit(json_t *object, void *data);

/* objects_read_json reads one document, and objects_read_yaml reads all that follow each other. */
bool objects_read_json(SavedInput *input, ObjectVisit *visit, void *data, Error **err);
bool objects_read_yaml(SavedInput *input, ObjectVisit *visit, void *data, Error **err);
