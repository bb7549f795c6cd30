/* Sorts the lines of a paste by the machine that printed them: by their prefixes, by the headings of dshbak,
 * clush, Ansible and pssh, and by a shell's prompts. */
#pragma once

#include <glib.h>

typedef enum {
    ORIGIN_UNKNOWN,
    ORIGIN_PROMPT, /* a person typed on that host, perhaps only to reach the others */
    ORIGIN_TASK,   /* a rank, a pod or a container */
    ORIGIN_HOST,   /* a launcher names it */
    ORIGIN_LIST,   /* of hosts that all printed the same. It has no text, since each of them gets a copy */
} OriginKind;

typedef struct {
    OriginKind kind;
    char *name; /* of no use if it is unknown */
    GString *text;
    GArray *places;     /* of guint: the number that each of its lines has in the file */
    GPtrArray *members; /* of a list: the Origin of each host */
} Origin;

/* An array of Origin, or NULL if TEXT is all of one unknown machine and has no prefixes. TEXT starts at that
 * LINE of its file, and is changed. The copies that lists of hosts stand for are taken from
 * ROOM, in bytes. If that falls below 0, they are incomplete. */
GPtrArray *hosts_split(char *text, long line, long *room);
