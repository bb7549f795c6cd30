/* Sorts the lines of a paste by the machine that printed them: by their prefixes, by the headings of dshbak,
 * clush, Ansible and pssh, and by a shell's prompts. */
#pragma once

#include <glib.h>

typedef enum {
    ORIGIN_UNKNOWN,
    ORIGIN_PROMPT, /* a person typed on that host, perhaps only to reach others */
    ORIGIN_TASK,   /* a rank, a pod or a container */
    ORIGIN_HOST,   /* a launcher, such as pdsh, names the host */
    ORIGIN_LIST,   /* Several hosts that printed the same. It has no text, since each host gets a copy. */
} OriginKind;

typedef struct {
    OriginKind kind;
    char *name; /* meaningless for ORIGIN_UNKNOWN */
    GString *text;
    GArray *places;     /* of guint: the number that each of its lines has in the file */
    GPtrArray *members; /* of a list: the Origin of each host */
} Origin;

/* Returns an array of Origin, or NULL if TEXT has no prefixes and is all from one unknown machine. TEXT
 * starts at that LINE of its file, and is modified. ROOM is a budget in bytes for copying a host list's lines
 * to each host. If it falls below 0, the copies are incomplete. */
GPtrArray *hosts_split(char *text, long line, long *room);
