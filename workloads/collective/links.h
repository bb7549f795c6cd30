/* TCP connections between ranks. Every call blocks, and tells watch.h what it is waiting for. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

typedef struct {
    int fd;
    const char *name; /* of the far end: "rank 3 on node2" */
} Link;

typedef struct {
    char host[64]; /* numeric */
    int port;
} Endpoint;

/* Listens on PORT (0: any), for the whole network unless ADDRESS, by which it is reached, is loopback's.
 * Returns -1 on failure. */
int link_listen(const char *address, long port, Error **err);

/* This end of a socket. */
Endpoint link_endpoint(int fd);

/* Connects to PEER, trying until it listens, and says that we are RANK of SIZE. */
bool link_connect(Link *link, int peer, const char *address, long port, int rank, int size, Pool *pool,
                  Error **err);

/* Fills in LINKS for every rank above RANK as they connect. Whatever else connects is dropped. */
bool link_accept_all(int listener, Link *links, int rank, int size, Pool *pool, Error **err);

/* Sends to one link while receiving from another, which may be the same. Either size may be 0. */
bool link_exchange(const Link *to, const void *out, size_t out_size, const Link *from, void *in,
                   size_t in_size, Error **err);
