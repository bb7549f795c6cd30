/* Ranks that have no MPI. They meet at rank 0. For collectives on the host, each also connects to every
 * other, and in step s exchanges a block with the ranks that are s after it and s before it. */
#include "base/os/file.h"
#include "workloads/collective/links.h"
#include "workloads/collective/loops.h"
#include "workloads/collective/watch.h"
#include "workloads/collective/world.h"

#include <string.h>

enum { PIECE = 1 << 18 }; /* elements that are received before they are added */

static World world;
static Link *star, *mesh; /* by rank */
static const char *meeting_place;
static float *piece;
static const CollectiveLoops *loops;

/* The world */

static bool gather(const void *mine, void *all, size_t size, Error **err)
{
    if (world.rank)
        return link_exchange(star, mine, size, NULL, NULL, 0, err);
    memcpy(all, mine, size);
    for (int i = 1; i < world.size; i++)
        if (!link_exchange(NULL, NULL, 0, &star[i], (char *)all + (size_t)i * size, size, err))
            return false;
    return true;
}

static bool share(void *bytes, size_t size, Error **err)
{
    if (world.rank)
        return link_exchange(NULL, NULL, 0, star, bytes, size, err);
    for (int i = 1; i < world.size; i++)
        if (!link_exchange(&star[i], bytes, size, NULL, NULL, 0, err))
            return false;
    return true;
}

static bool barrier(Error **err)
{
    static char marks[MOST_RANKS];
    return gather("", marks, 1, err) && share(marks, 1, err);
}

const World *world_of_tcp(const Launch *launch, Pool *pool, Error **err)
{
    watch_step("meeting the other ranks");
    world = (World){ launch_rank(launch), launch_ranks(launch), gather, share, barrier };
    star = pool_alloc(pool, (size_t)world.size * sizeof *star);
    meeting_place = launch->address;
    if (world.size == 1)
        return &world;
    if (world.rank) {
        if (!launch_siblings(launch, launch->port, pool, err) ||
            !link_connect(star, 0, launch->address, launch->port, world.rank, world.size, pool, err))
            return NULL;
        watch_rank(star->fd, star->name);
        return &world;
    }
    auto_fd int listener = link_listen(launch->address, launch->port, err);
    return listener >= 0 && launch_siblings(launch, link_endpoint(listener).port, pool, err) &&
                   link_accept_all(listener, star, 0, world.size, pool, err)
               ? &world
               : NULL;
}

/* The transport */

typedef struct {
    size_t at, count;
} Block;

static Block block_of(int rank, size_t total)
{
    size_t at = total * (size_t)rank / (size_t)world.size;
    return (Block){ at, total * ((size_t)rank + 1) / (size_t)world.size - at };
}

static int rank_at(int distance)
{
    return (world.rank + distance + world.size) % world.size;
}

static bool exchange(int to, const float *out, size_t out_count, int from, float *in, size_t in_count,
                     Error **err)
{
    if (to != world.rank)
        return link_exchange(&mesh[to], out, out_count * sizeof *out, &mesh[from], in, in_count * sizeof *in,
                             err);
    if (in != out)
        memcpy(in, out, in_count * sizeof *in);
    return true;
}

static bool keep(float *to, const float *from, size_t count)
{
    return exchange(world.rank, from, count, world.rank, to, count, NULL);
}

/* Leaves in SUMS this rank's block of the sum of everyone's TERMS. */
static bool reduce_scatter(const float *terms, size_t total, float *sums, Error **err)
{
    Block mine = block_of(world.rank, total);
    keep(sums, terms + mine.at, mine.count);
    for (int step = 1; step < world.size; step++) {
        Block theirs = block_of(rank_at(step), total);
        for (size_t done = 0; done < MAX(mine.count, theirs.count); done += PIECE) {
            /* Blocks differ by one element at most, so neither subtraction goes below zero. */
            size_t out = MIN(PIECE, theirs.count - done), in = MIN(PIECE, mine.count - done);
            if (!exchange(rank_at(step), terms + theirs.at + done, out, rank_at(-step), piece, in, err))
                return false;
            loops->add(sums + done, piece, in);
        }
    }
    return true;
}

/* Each rank has its own block of ALL, and gets the others'. The rank INFORMED, unless that is -1, already has
 * them all. */
static bool all_gather(float *all, size_t total, int informed, Error **err)
{
    Block mine = block_of(world.rank, total);
    for (int step = 1; step < world.size; step++) {
        Block theirs = block_of(rank_at(-step), total);
        if (!exchange(rank_at(step), all + mine.at, rank_at(step) == informed ? 0 : mine.count,
                      rank_at(-step), all + theirs.at, world.rank == informed ? 0 : theirs.count, err))
            return false;
    }
    return true;
}

static bool broadcast(const Call *call, Error **err)
{
    if (world.rank == call->root)
        keep(call->receive, call->send, call->count);
    for (int rank = 0; rank < world.size; rank++) {
        Block block = block_of(rank, call->count);
        float *at = call->receive + block.at;
        if (rank != call->root &&
            ((world.rank == call->root && !exchange(rank, at, block.count, rank, NULL, 0, err)) ||
             (world.rank == rank && !exchange(call->root, NULL, 0, call->root, at, block.count, err))))
            return false;
    }
    return all_gather(call->receive, call->count, call->root, err);
}

static const float *set_aside(const Call *call, size_t total)
{
    return call->spare ? memcpy(call->spare, call->send, total * sizeof(float)) : call->send;
}

static bool all_to_all(const Call *call, Error **err)
{
    size_t count = call->count;
    const float *out = set_aside(call, count * (size_t)world.size);
    for (int step = 0; step < world.size; step++)
        if (!exchange(rank_at(step), out + count * (size_t)rank_at(step), count, rank_at(-step),
                      call->receive + count * (size_t)rank_at(-step), count, err))
            return false;
    return true;
}

static bool start(const Call *call, Error **err)
{
    size_t count = call->count, total = count * (size_t)world.size;
    switch (call->kind) {
    case ALL_REDUCE:
        return reduce_scatter(call->send, count, call->receive + block_of(world.rank, count).at, err) &&
               all_gather(call->receive, count, -1, err);
    case ALL_GATHER:
        keep(call->receive + block_of(world.rank, total).at, call->send, count);
        return all_gather(call->receive, total, -1, err);
    case REDUCE_SCATTER:
        return reduce_scatter(call->send, total, call->receive, err);
    case ALL_TO_ALL:
        return all_to_all(call, err);
    case BROADCAST:
        return broadcast(call, err);
    case SEND_RECEIVE:
        return exchange(rank_at(1), set_aside(call, count), count, rank_at(-1), call->receive, count, err);
    }
    g_assert_not_reached();
}

/* A rank is found at the address from which it reached rank 0. */
static bool connect_mesh(Pool *pool, Error **err)
{
    auto_fd int listener = link_listen(meeting_place, 0, err);
    if (listener < 0)
        return false;
    Endpoint mine = link_endpoint(world.rank ? star->fd : listener);
    mine.port = link_endpoint(listener).port;
    g_autofree Endpoint *all = g_new0(Endpoint, world.size);
    if (!gather(&mine, all, sizeof mine, err) || !share(all, (size_t)world.size * sizeof mine, err))
        return false;
    for (int peer = 0; peer < world.rank; peer++) {
        all[peer].host[sizeof mine.host - 1] = '\0';
        if (!link_connect(&mesh[peer], peer, peer ? all[peer].host : meeting_place, all[peer].port,
                          world.rank, world.size, pool, err))
            return false;
    }
    return link_accept_all(listener, mesh, world.rank, world.size, pool, err);
}

const Transport *transport_of_tcp(Pool *pool, Error **err)
{
    static const Transport transport = { "TCP", SIZE_MAX, .start = start, .barrier = barrier };
    watch_step("connecting each rank to every other");
    mesh = pool_alloc(pool, (size_t)world.size * sizeof *mesh);
    piece = pool_alloc(pool, PIECE * sizeof *piece);
    loops = collective_loops();
    return connect_mesh(pool, err) ? &transport : NULL;
}
