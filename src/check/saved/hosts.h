/* Sorts the lines of a paste by the machine that printed them: by their prefixes, by the headings of dshbak,
 * clush, Ansible and pssh, and by a shell's prompts. */
#pragma once

#include <glib.h>

typedef enum {
    ORIGIN_UNKNOWN,
    ORIGIN_PROMPT, /* a person typed on that host, perhaps only to reach the others */
    ORIGIN_TASK,   /* a rank, a pod or a container */
    ORIGIN_HOSTS,  /* a launcher names one host, or a list of hosts that all printed the same */
} OriginKind;

typedef struct {
    OriginKind kind;
    char *name; /* of no use if it is unknown */
    GString *text;
    GArray *places; /* of guint: the number that each of its lines has in the file */
} Origin;

/* An array of Origin, or NULL if TEXT is all of one unknown machine and has no prefixes. TEXT starts at that
 * LINE of its file, and is changed. */
GPtrArray *hosts_split(char *text, long line);
