/* Works out from their prefixes which host, pod or rank wrote each line of a log. pdsh and launchers mix the
 * lines of tools that run at the same time. */
#pragma once

#include "readers/log.h"

typedef struct {
    char *name; /* NULL for the lines whose source is unknown */
    bool host;  /* it is named as pdsh, clush or dshbak name a host */
    GString *text;
    GArray *places; /* of guint: the number that each of its lines has in the whole log */
} LogSource;

/* As log_clean, but also sets SOURCES to an array of LogSource, of which the first has no name. SOURCES is
 * NULL if no line names a source. */
char *sources_split(const char *bytes, size_t size, GPtrArray **sources);
