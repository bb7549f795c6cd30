/* nccl-tests' table, so that whatever reads theirs reads ours. */
#pragma once

#include "workloads/collective/sweep.h"

#include <stdio.h>

/* What a rank says of itself. */
typedef struct {
    char host[64], name[96], pci[24], uuid[48];
    char settings[192]; /* its options, which must be the same on every rank */
    int pid, device;
    int group;       /* the launcher's number for its node, since two nodes may share a name */
    uint64_t memory; /* of its device */
} Peer;

void table_begin(FILE *out, const Sweep *sweep, const char *library, const Peer *peers, int ranks);
void table_add(FILE *out, const Sweep *sweep, const Row *row);
void table_end(FILE *out, const Sweep *sweep, const Row *rows, int count, int failed_checks);
