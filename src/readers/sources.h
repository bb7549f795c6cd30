/* Tells by their prefixes which host, pod or rank wrote each line of a log, since pdsh and launchers mix the
 * lines of tools that run at once. */
#pragma once

#include "readers/log.h"

typedef struct {
    char *name; /* NULL for the lines that nothing tells the source of */
    bool host;  /* it is named as pdsh, clush or dshbak name a host */
    GString *text;
    GArray *places; /* of guint: the number that each of its lines has in the whole log */
} LogSource;

/* As log_clean. Sets SOURCES to an array of LogSource, whose first has no name, or to NULL if no line has
 * one. */
char *sources_split(const char *bytes, size_t size, GPtrArray **sources);
