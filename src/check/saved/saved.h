/* Gathers facts from saved output of kubectl and nvidia-smi, telling each kind by its content. */
#pragma once

#include "kube/cluster/cluster.h"
#include "model/checkup.h"

typedef struct {
    Cluster *cluster;
    GPtrArray *reports; /* of SmiReport, in the cluster's pool */
    Subject *whole;
    long lists;
} SavedFacts;

enum { SAVED_MOST_TEXT_MIB = 256 }; /* for what cannot be read in pieces */

/* A PATH of "-" is standard input. A file with nothing to judge is an error. */
bool saved_read(SavedFacts *saved, const char *path, Error **err);
bool saved_read_stream(SavedFacts *saved, const char *name, FILE *file, Error **err);
