/* The other rank, when there are two. Both take the same steps, and tell each other what they saw. */
#pragma once

#include "base/data/json.h"
#include "workloads/collective/links.h"

typedef struct {
    int rank, ranks;
    const char *address; /* rank 0's */
    long port;
    Link link;
} Peer;

/* Reads the launcher's variables. There may be one rank, and then no link is made. */
bool peer_read(Peer *peer, Error **err);

/* Waits up to SECONDS for the other rank, as each exchange later does, and otherwise ends the process. */
bool peer_connect(Peer *peer, double seconds, Pool *pool, Error **err);

/* Sends OURS, and fills BY_RANK with it and with what the other rank sent. POOL then owns both. With one
 * rank, both are OURS. */
bool peer_exchange(const Peer *peer, json_t *ours, const json_t *by_rank[2], Pool *pool, Error **err);
