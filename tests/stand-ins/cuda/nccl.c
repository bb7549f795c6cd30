/* NCCL for the stand-in driver, whose memory is the host's. Data really moves between the processes, through
 * a file in the current directory that the unique id names. Not counting barriers, call number STAND_IN_CALL
 * of the last rank meets STAND_IN_FAULT: "flip" (a bit of its last element), "drop" (it receives nothing),
 * "break" (the network fails), "hang" or "die". */
#include "workloads/collective/nccl-api.h"
#include "workloads/device/library.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NCCL_CONSTANTS(LIBRARY_CONSTANT) SYSTEM_ERROR = 2, INVALID_ARGUMENT = 4, REMOTE_ERROR = 6 };
enum { MOST_RANKS = 8, MOST_ELEMENTS = 1 << 20 };

#define DECLARE(result, name, parameters) result name parameters;
NCCL_FUNCTIONS(DECLARE)

static struct {
    pthread_barrier_t barrier;
    atomic_bool ready;
    float boxes[MOST_RANKS][MOST_RANKS][MOST_ELEMENTS]; /* by sender and receiver */
} * shared;

static struct {
    float *to;
    size_t count;
} receipts[MOST_RANKS];

static int rank, ranks, calls;
static unsigned state;
static bool grouped;

static bool fault(const char *name)
{
    return rank == ranks - 1 && g_strcmp0(getenv("STAND_IN_FAULT"), name) == 0 &&
           calls == strtol(getenv("STAND_IN_CALL") ?: "", NULL, 10);
}

static void deliver(float *to, const float *from, size_t count)
{
    if (fault("hang"))
        pause();
    if (fault("die"))
        raise(SIGKILL);
    state = fault("break") ? REMOTE_ERROR : state;
    if (!fault("drop"))
        memcpy(to, from, count * sizeof *to);
    if (fault("flip"))
        *(unsigned char *)&to[count - 1] ^= 1;
}

static unsigned meet(void)
{
    pthread_barrier_wait(&shared->barrier);
    return 0;
}

/* Shows everyone this rank's elements. */
static void post(const void *from, size_t count, unsigned type)
{
    g_assert(count <= MOST_ELEMENTS && type == NCCL_FLOAT);
    calls += count > 1;
    memcpy(shared->boxes[rank][0], from, count * sizeof(float));
    meet();
}

static unsigned deliver_sums(float *to, size_t at, size_t count, unsigned operation)
{
    g_autofree float *sums = g_new0(float, count);
    for (int from = 0; from < ranks; from++)
        for (size_t i = 0; i < count; i++)
            sums[i] += shared->boxes[from][0][at + i];
    deliver(to, sums, count);
    return operation == NCCL_SUM ? meet() : INVALID_ARGUMENT;
}

/* As NCCL documents it: buffers are apart, or the smaller is at this rank's place in the larger. */
static bool apart_or_in_place(const float *block, const float *all, size_t count)
{
    return block == all + count * (size_t)rank || block + count <= all ||
           block >= all + count * (size_t)ranks;
}

#define WHERE G_GNUC_UNUSED NcclGroup group, G_GNUC_UNUSED CudaStream stream

unsigned ncclAllReduce(const void *from, void *to, size_t count, unsigned type, unsigned operation, WHERE)
{
    post(from, count, type);
    return deliver_sums(to, 0, count, operation);
}

unsigned ncclReduceScatter(const void *from, void *to, size_t count, unsigned type, unsigned operation, WHERE)
{
    g_assert(apart_or_in_place(to, from, count));
    post(from, count * (size_t)ranks, type);
    return deliver_sums(to, count * (size_t)rank, count, operation);
}

unsigned ncclAllGather(const void *from, void *to, size_t count, unsigned type, WHERE)
{
    g_assert(apart_or_in_place(from, to, count));
    post(from, count, type);
    for (int i = 0; i < ranks; i++)
        deliver((float *)to + count * (size_t)i, shared->boxes[i][0], count);
    return meet();
}

unsigned ncclBroadcast(const void *from, void *to, size_t count, unsigned type, int root, WHERE)
{
    post(from, count, type);
    deliver(to, shared->boxes[root][0], count);
    return meet();
}

static const float *last_sent;

unsigned ncclSend(const void *from, size_t count, unsigned type, int peer, WHERE)
{
    g_assert(grouped && count <= MOST_ELEMENTS && type == NCCL_FLOAT);
    memcpy(shared->boxes[rank][peer], last_sent = from, count * sizeof(float));
    return 0;
}

unsigned ncclRecv(void *to, size_t count, unsigned type, int peer, WHERE)
{
    g_assert(grouped && type == NCCL_FLOAT && to != last_sent);
    receipts[peer].to = to;
    receipts[peer].count = count;
    return 0;
}

unsigned ncclGroupStart(void)
{
    grouped = true;
    memset(receipts, 0, sizeof receipts);
    return 0;
}

unsigned ncclGroupEnd(void)
{
    grouped = false;
    calls++;
    meet();
    for (int peer = 0; peer < ranks; peer++)
        if (receipts[peer].to)
            deliver(receipts[peer].to, shared->boxes[peer][rank], receipts[peer].count);
    return meet();
}

unsigned ncclGetUniqueId(NcclId *id)
{
    g_strlcpy(id->bytes, "nccl-XXXXXX", sizeof id->bytes);
    int fd = mkstemp(id->bytes);
    return ftruncate(fd, sizeof *shared) == 0 && close(fd) == 0 ? 0 : SYSTEM_ERROR;
}

unsigned ncclCommInitRank(NcclGroup *group, int size, NcclId id, int number)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, open(id.bytes, O_RDWR), 0);
    if (shared == MAP_FAILED || size > MOST_RANKS)
        return SYSTEM_ERROR;
    rank = number;
    ranks = size;
    *group = (NcclGroup)shared;
    if (rank == 0) {
        pthread_barrierattr_t attributes;
        pthread_barrierattr_init(&attributes);
        pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_barrier_init(&shared->barrier, &attributes, (unsigned)ranks);
        shared->ready = true;
    }
    while (!shared->ready)
        g_usleep(1000);
    return meet();
}

unsigned ncclCommGetAsyncError(G_GNUC_UNUSED NcclGroup group, unsigned *error)
{
    *error = state;
    return 0;
}

unsigned ncclCommDestroy(G_GNUC_UNUSED NcclGroup group)
{
    return meet();
}

unsigned ncclGetVersion(int *version)
{
    *version = 22105;
    return 0;
}

const char *ncclGetErrorString(unsigned status)
{
    return status == REMOTE_ERROR ? "remote process exited or there was a network error" : "refused";
}

const char *ncclGetLastError(G_GNUC_UNUSED NcclGroup group)
{
    return "as the test asked";
}
