/* Compares machines that were all asked the same by one launcher. A GPU or a port that was gone at the boot
 * leaves no other trace. A paste shows too little for the comparison of snapshots (check/health/peers.c). */
#pragma once

#include "check/saved/pastes.h"

typedef struct {
    Node *node;
    const Paste *paste;
} PastedPeer;

void pasted_peers_compare(const GArray *peers, Pool *pool);
