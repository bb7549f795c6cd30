/* A Paste gathers all the tool output that someone saved or pasted from one machine. It is then converted
 * into a GPU driver's report and the items of a snapshot, so that the usual rules can judge it.
 * docs/pastes.md describes this for users. */
#pragma once

#include "base/text.h"
#include "kube/cluster/cluster.h"
#include "node/snapshot.h"

typedef struct {
    const char *name; /* its host's, or else its file's */
    bool launched;    /* A launcher named this host, so it counts as a node even if it printed nothing. */
    Cluster *cluster; /* Gets any Kubernetes objects. Its pool owns whatever outlasts the paste. */

    const char *file; /* with LINE, where the current section starts */
    long line;

    long sections;                       /* how many sections were understood */
    GPtrArray *reports, *tables;         /* of SmiReport: from nvidia-smi -q, and from plain nvidia-smi */
    GString *nvlinks, *rdma, *pci, *log; /* each is NULL, or the text of those sections */
    const char *cpu_flags;               /* that line of /proc/cpuinfo, or NULL */
    const char *first_words;             /* the start of the first line that no reader took, or NULL */
    Error *error;                        /* the error of the first section that could not be read */
    GPtrArray *findings;                 /* about what was not judged */
    guint rdma_ports;                    /* how many have been converted */
    double rdma_rate;                    /* the sum over the active ports, in Gb/s */
    const char *rdma_models;             /* their cards' types, once the paste is finished, or NULL */
} Paste;

Paste *paste_new(Cluster *cluster, const char *name, bool launched);
void paste_free(Paste *paste);
void paste_drop_texts(Paste *paste);

/* Appends TEXT to one of a paste's texts. */
void paste_keep(GString **kept, const char *text);

/* Adds a finding that something at the paste's current line was not judged. HINT is not copied, and may be
 * NULL. */
void paste_note(Paste *paste, Health health, const char *hint, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Returns a copy of NAME in the snapshot's pool. If SEEN already has it, as in output from several machines,
 * the copy gets a number, so that the first cannot hide the others. */
const char *paste_unique_name(Snapshot *snapshot, GHashTable *seen, const char *name);

static inline const char *paste_next_line(const char *text)
{
    text = strchrnul(text, '\n');
    return text + !!*text;
}
