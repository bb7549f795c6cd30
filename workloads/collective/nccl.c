/* Collectives on NVIDIA GPUs. They go on the default stream, in order with the kernels that fill and check.
 */
#include "base/text.h"
#include "workloads/collective/capture.h"
#include "workloads/collective/nccl-api.h"
#include "workloads/collective/watch.h"
#include "workloads/collective/world.h"
#include "workloads/device/library.h"

enum { NCCL_CONSTANTS(LIBRARY_CONSTANT) };
G_STATIC_ASSERT(sizeof(NcclId) == NCCL_ID_SIZE);

static struct {
    NCCL_FUNCTIONS(LIBRARY_MEMBER)
} nccl;

static const World *world;
static Device *gpu;
static NcclGroup everyone;
static float *token; /* on the device, for the barrier */

static bool succeeded(unsigned status, const char *call, Error **err)
{
    if (status == 0)
        return true;
    g_autofree char *detail = g_strstrip(g_strdup(nccl.ncclGetLastError(NULL)));
    error_set(err, "%s: %s%s%s", call, nccl.ncclGetErrorString(status), *detail ? ": " : "", detail);
    NodeTransport seen = NODE_TRANSPORT_UNKNOWN;
    capture_read(&seen);
    if (seen.obstacle == OBSTACLE_LOCKED_MEMORY)
        return error_hint(err, "%s", transport_remedy(&seen));
    return error_hint(err, "NCCL says more in the rank's nccl-N.log among the results, or on the terminal "
                           "with NCCL_DEBUG=INFO");
}

#define CALL(function, ...) succeeded(nccl.function(__VA_ARGS__), #function, err)

bool nccl_load(Error **err)
{
    void *library = library_open(WORDS("libnccl.so.2", "/usr/local/cuda/lib64/libnccl.so.2"), err);
    if (library && library_bind(library, LIBRARY_NAMES(NCCL_FUNCTIONS), &nccl, err))
        return true;
    error_prefix(err, "cannot load NCCL");
    return error_hint(err, "install NCCL 2.13 or later (libnccl2), or add its directory to LD_LIBRARY_PATH; "
                           "for an image that has it, run `seatrial image push --gpu REGISTRY/NAME:TAG` and "
                           "give that to --builtin-image");
}

static bool pass(const float *out, int to, float *in, int from, size_t count, Error **err)
{
    return CALL(ncclSend, out, count, NCCL_FLOAT, to, everyone, NULL) &&
           CALL(ncclRecv, in, count, NCCL_FLOAT, from, everyone, NULL);
}

/* NCCL cannot send from where it receives, so in place a rank first sends its data aside, to itself. */
static bool exchange(const Call *call, Error **err)
{
    int rank = world->rank, size = world->size;
    size_t count = call->count, blocks = call->kind == ALL_TO_ALL ? (size_t)size : 1;
    if (call->spare &&
        !(CALL(ncclGroupStart) && pass(call->send, rank, call->spare, rank, blocks * count, err) &&
          CALL(ncclGroupEnd)))
        return false;
    const float *out = call->spare ? call->spare : call->send;
    bool ok = CALL(ncclGroupStart);
    if (call->kind == SEND_RECEIVE)
        ok = ok && pass(out, (rank + 1) % size, call->receive, (rank + size - 1) % size, count, err);
    else
        for (size_t i = 0; i < blocks; i++)
            ok = ok && pass(out + i * count, (int)i, call->receive + i * count, (int)i, count, err);
    return ok && CALL(ncclGroupEnd);
}

static bool start(const Call *call, Error **err)
{
    const float *from = call->send;
    float *to = call->receive;
    switch (call->kind) {
    case ALL_REDUCE:
        return CALL(ncclAllReduce, from, to, call->count, NCCL_FLOAT, NCCL_SUM, everyone, NULL);
    case ALL_GATHER:
        return CALL(ncclAllGather, from, to, call->count, NCCL_FLOAT, everyone, NULL);
    case REDUCE_SCATTER:
        return CALL(ncclReduceScatter, from, to, call->count, NCCL_FLOAT, NCCL_SUM, everyone, NULL);
    case BROADCAST:
        return CALL(ncclBroadcast, from, to, call->count, NCCL_FLOAT, call->root, everyone, NULL);
    case ALL_TO_ALL:
    case SEND_RECEIVE:
        return exchange(call, err);
    }
    g_assert_not_reached();
}

/* A broken network leaves the kernel running, and shows only as NCCL's state. */
static bool finish(Error **err)
{
    for (bool finished = false; !finished;) {
        unsigned state;
        if (!device_poll(gpu, &finished, err) || !CALL(ncclCommGetAsyncError, everyone, &state) ||
            !succeeded(state, "NCCL", err))
            return false;
    }
    return true;
}

/* The hosts meet first, because only there can a stuck rank be told from the ranks that wait for it. A small
 * all-reduce follows, which the GPUs leave within microseconds of each other, as the hosts cannot. */
static bool barrier(Error **err)
{
    return device_wait(gpu, err) && world->barrier(err) &&
           start(&(Call){ ALL_REDUCE, token, token, 1 }, err) && finish(err);
}

static void leave(void *group)
{
    nccl.ncclCommDestroy(group);
}

const Transport *transport_of_nccl(const World *ranks, Device *device, Pool *pool, Error **err)
{
    static Transport transport = { NULL, SIZE_MAX, .start = start, .finish = finish, .barrier = barrier };
    watch_step("starting NCCL");
    world = ranks;
    gpu = device;
    NcclId id = { 0 };
    int version;
    DeviceBuffer *buffer = buffer_new(gpu, sizeof *token, &(float){ 0 }, err);
    if (!buffer || !CALL(ncclGetVersion, &version) || (world->rank == 0 && !CALL(ncclGetUniqueId, &id)) ||
        !world->share(&id, sizeof id, err) ||
        !CALL(ncclCommInitRank, &everyone, world->size, id, world->rank))
        return NULL;
    pool_keep(pool, everyone, leave);
    token = buffer_handle(buffer);
    transport.library =
        pool_printf(pool, "NCCL %d.%d.%d", version / 10000, version / 100 % 100, version % 100);
    return &transport;
}
