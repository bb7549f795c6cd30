/* Reads the files of `seatrial check --from`: snapshots, and saved output of kubectl, nvidia-smi and other
 * tools. Each kind is recognised by its content. */
#pragma once

#include "check/health/health.h"
#include "kube/cluster/cluster.h"
#include "model/checkup.h"

typedef struct {
    Cluster *cluster;
    GPtrArray *machines; /* of Node, in the cluster's pool: those of snapshots, reports and pastes */
    Subject *whole;
    HealthOptions options;
    GPtrArray *hosts; /* of Paste: those that a launcher named, which several files may add to */
    GHashTable *hosts_by_name;
} SavedFacts;

enum { SAVED_MOST_TEXT_MIB = 256 }; /* the limit on input that must be read in one piece */

/* A PATH of "-" is standard input. The input may be compressed with gzip. A file with nothing to judge is an
 * error. */
bool saved_read(SavedFacts *saved, const char *path, Error **err);
bool saved_read_stream(SavedFacts *saved, const char *name, FILE *file, Error **err);

/* Completes MACHINES, once every file has been read. */
void saved_finish(SavedFacts *saved);
