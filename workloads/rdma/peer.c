#include "workloads/rdma/peer.h"

#include "base/os/file.h"
#include "workloads/collective/launch.h"
#include "workloads/collective/watch.h"

#include <arpa/inet.h>

#define MOST_MESSAGE (16 * MIB)

static bool read_launch(Launch *launch, Error **err)
{
    *launch = (Launch){ .ranks_per_process = 1 };
    if (!launch_read(launch, err))
        return false;
    if (launch->launcher != LAUNCHER_MPI && launch->processes <= 2)
        return launch_expects(launch, launch->processes, 0, err);
    if (launch->launcher == LAUNCHER_MPI)
        error_set(err, "rdma does not run under an MPI launcher");
    else
        error_set(err, "there are %ld ranks, and rdma takes one or two", launch->processes);
    return error_hint(err,
                      "run one rank on each of two nodes: span: 2 without each_gpu, or RANK, WORLD_SIZE=2, "
                      "MASTER_ADDR and MASTER_PORT");
}

bool peer_read(Peer *peer, Error **err)
{
    Launch launch;
    if (!read_launch(&launch, err))
        return false;
    *peer = (Peer){ (int)launch.process,
                    (int)launch.processes,
                    launch.processes == 1 ? "127.0.0.1" : launch.address,
                    launch.port,
                    { -1 } };
    return true;
}

bool peer_connect(Peer *peer, double seconds, Pool *pool, Error **err)
{
    if (peer->ranks == 1)
        return true;
    if (!watch_start(peer->rank, seconds, err))
        return false;
    /* A lost peer is left for the next exchange to notice, after our own children have been ended. */
    watch_release_ranks();
    watch_step("meeting the other rank");
    if (peer->rank == 1)
        return link_connect(&peer->link, 0, peer->address, peer->port, 1, 2, pool, err);
    Link links[2] = { 0 };
    auto_fd int listener = link_listen(peer->address, peer->port, err);
    if (listener < 0 || !link_accept_all(listener, links, 0, 2, pool, err))
        return false;
    peer->link = links[1];
    return true;
}

static json_t *swap(const Link *link, const json_t *ours, Error **err)
{
    g_autofree char *out = json_format(ours, STYLE_COMPACT);
    uint32_t out_size = htonl((uint32_t)strlen(out)), in_size = 0;
    if (!link_exchange(link, &out_size, sizeof out_size, link, &in_size, sizeof in_size, err))
        return NULL;
    if ((in_size = ntohl(in_size)) > MOST_MESSAGE) {
        error_set(err, "%s is not running rdma", link->name);
        error_hint(err, "start the same workload on both nodes");
        return NULL;
    }
    g_autofree char *in = g_malloc0(in_size + 1);
    return link_exchange(link, out, strlen(out), link, in, in_size, err) ? json_parse(link->name, in, err)
                                                                         : NULL;
}

bool peer_exchange(const Peer *peer, json_t *ours, const json_t *by_rank[2], Pool *pool, Error **err)
{
    by_rank[0] = by_rank[1] = json_keep(pool, ours);
    if (peer->ranks == 1)
        return true;
    watch_step("waiting for the other rank");
    by_rank[!peer->rank] = json_keep(pool, swap(&peer->link, ours, err));
    watch_stop();
    return by_rank[!peer->rank];
}
