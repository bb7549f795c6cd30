/* What people paste into a ticket shows part of what a snapshot does. All that was pasted of one machine is
 * gathered here, and is then turned into a GPU driver's answers and a snapshot's items, so that the same
 * rules judge it. docs/pastes.md describes it for users. */
#pragma once

#include "base/text.h"
#include "kube/cluster/cluster.h"
#include "node/snapshot.h"

typedef struct {
    const char *name; /* its host's, or else its file's */
    bool launched;    /* a launcher named it, so it was asked for output, and it is a node even without any */
    Cluster *cluster; /* takes Kubernetes objects. Its pool has all that outlasts the paste */

    const char *file; /* where the section that is being read starts */
    long line;

    long sections;                       /* how many were understood */
    GPtrArray *reports, *tables;         /* of SmiReport: from nvidia-smi -q, and from plain nvidia-smi */
    GString *nvlinks, *rdma, *pci, *log; /* each is NULL, or the text of those sections */
    const char *cpu_flags;               /* that line of /proc/cpuinfo, or NULL */
    const char *first_words;             /* the start of the first line that no reader took, or NULL */
    Error *error;                        /* why the first section that could not be read at all could not */
    GPtrArray *findings;                 /* about what was not judged */
    guint rdma_ports;                    /* how many have been converted */
    double rdma_rate;                    /* of all that are active, in Gb/s */
    const char *rdma_models;             /* the types of their cards once it is finished, or NULL */
} Paste;

Paste *paste_new(Cluster *cluster, const char *name, bool launched);
void paste_free(Paste *paste);
void paste_drop_texts(Paste *paste);

/* Appends TEXT to one of a paste's texts. */
void paste_keep(GString **kept, const char *text);

/* Says that something at the paste's present line was not judged. HINT must last, and may be NULL. */
void paste_note(Paste *paste, Health health, const char *hint, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* NAME, in the snapshot's pool. If SEEN shows that the text had it before, as one of several machines does,
 * it gets a number, so that the first cannot hide the others. */
const char *paste_unique_name(Snapshot *snapshot, GHashTable *seen, const char *name);

static inline const char *paste_next_line(const char *text)
{
    text = strchrnul(text, '\n');
    return text + !!*text;
}
