/* Compares the machines on which one launcher ran the same command. That is the only way to notice a GPU or a
 * port that was already gone at boot. A paste shows too little for check/health/peers.c, which compares
 * snapshots. */
#pragma once

#include "check/saved/pastes.h"

typedef struct {
    Node *node;
    const Paste *paste;
} PastedPeer;

void pasted_peers_compare(const GArray *peers, Pool *pool);
