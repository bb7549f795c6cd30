/* NCCL for the stand-in driver, whose memory is the host's. Data really moves between the processes, through
 * a file that the unique id names. It is beside $STAND_IN_NODE, or else in the current directory, and every
 * rank must see it there, under one kernel. NCCL_DEBUG, NCCL_DEBUG_SUBSYS, NCCL_DEBUG_FILE, NCCL_HOSTID,
 * NCCL_IB_DISABLE and NCCL_NET apply.
 *
 * Not counting barriers, call number STAND_IN_CALL of the last rank meets STAND_IN_FAULT: "flip" (a bit of
 * its last element), "drop" (it receives nothing), "break" (the network fails), "hang" or "die".
 *
 * On a simulated node (tests/stand-ins/node/node.h) each call spends the GPU's time. Within a node the
 * slowest [path] sets the rate, which is 475 GB/s for all_reduce when all are healthy. Between nodes it is
 * the slowest NIC, and the fabric between neighbours in the order of the ranks: 360 GB/s on 8 NICs of 400
 * Gb/s. The NICs are the active ports under $SEATRIAL_SYSROOT, of which the fastest carry the data, one for
 * each GPU. Without that variable they are mlx5_0 to mlx5_7. The messages are too small to hide any latency,
 * so only those of under 1 KiB for each rank have it.
 *
 *     [nic] or [nic NAME]
 *     wire        Gb/s between nodes: 97.5% of its port's rate
 *     latency     2 microseconds
 *
 *     [nccl]
 *     network     IB, or a plugin's name; Socket if it finds no device
 *     gpudirect   1; without it the NICs carry 35%
 *     mnnvl       1 joins the nodes by NVLink
 *     version     22707. Before 22200 it connects when it starts, and not on first use
 *     NCCL_...    any of the variables above, as in /etc/nccl.conf
 *     fault       "sockets" (it finds no device), "no-verbs" (nor libibverbs), "memlock" (ibv_reg_mr fails),
 *                 "mute" (it does not log its network), "hang" or "corrupt" between nodes, and "hang-inside"
 * or "corrupt-inside" in any team
 *
 * As with the real one, nodes that chose different networks cannot connect. */
#include "tests/stand-ins/cuda/gpu.h"
#include "tests/stand-ins/cuda/nccl-node.h"
#include "tests/stand-ins/node/node.h"
#include "workloads/collective/nccl-api.h"
#include "workloads/device/library.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NCCL_CONSTANTS(LIBRARY_CONSTANT) };
enum { SYSTEM_ERROR = 2, INTERNAL_ERROR, INVALID_ARGUMENT, INVALID_USAGE, REMOTE_ERROR };
enum { MOST_RANKS = 256, MOST_ELEMENTS = 1 << 20, SMALL_BYTES = 1024 };

#define ALL_REDUCE_RATE 475.0
#define RING_RATE 370.0

#define DECLARE(result, name, parameters) result name parameters;
NCCL_FUNCTIONS(DECLARE)

/* What a rank knows of the ways out of it. */
typedef struct {
    double inside;             /* the health of its slowest path */
    double bandwidth, latency; /* to the next rank, if that is on another node */
} Hop;

typedef struct {
    size_t starts[MOST_RANKS]; /* of what ncclSend left for each rank */
    float data[MOST_ELEMENTS];
} Box;

static struct {
    pthread_mutex_t lock;
    pthread_barrier_t barrier;
    bool ready;
    Place places[MOST_RANKS];
    Hop hops[MOST_RANKS];
    /* Ranks fill one set while the slowest may still read the other, so one meeting serves an exchange. */
    Box boxes[2][MOST_RANKS];
} * shared;

static struct {
    float *to;
    size_t count;
} receipts[MOST_RANKS];

static int rank, ranks, nodes, calls, turn;
static unsigned state;
static bool grouped, connected, by_nvlink, hangs, corrupts;
static Hop team; /* the least of each rate, and the sum of the latencies */
static size_t sent;

static void meet(void)
{
    pthread_barrier_wait(&shared->barrier);
}

/* Joining */

static bool on_this_node(int other)
{
    return strcmp(shared->places[other].host, shared->places[rank].host) == 0;
}

/* A GPU, as the lines about channels name it. */
static int log_id(int other)
{
    return shared->places[other].gpu << (nccl_version() < 21800 ? 12 : 0);
}

static void log_channels(int from, int to)
{
    const Place *place = &shared->places[rank];
    bool inside = on_this_node(from) && on_this_node(to);
    for (int channel = 0; channel < place->nics; channel++) {
        g_autofree char *ends =
            g_strdup_printf("Channel %02d/0 : %d[%x] -> %d[%x]", channel, from, log_id(from), to, log_id(to));
        if (!inside && !by_nvlink)
            log_info(LOG_INIT | LOG_NET, "%s [%s] via NET/%s/%d%s", ends, to == rank ? "receive" : "send",
                     place->network, channel, place->direct ? "/GDRDMA" : "");
        else if (from == rank)
            log_info(LOG_INIT | LOG_P2P, "%s via P2P/%s", ends,
                     by_nvlink                ? "MNNVL"
                     : nccl_version() < 21900 ? "IPC"
                                              : "CUMEM");
    }
}

static unsigned connect_ring(void)
{
    if (connected || ranks == 1)
        return 0;
    connected = true;
    log_channels((rank + ranks - 1) % ranks, rank);
    log_channels(rank, (rank + 1) % ranks);
    bool sockets = strcmp(shared->places[rank].network, "Socket") == 0;
    for (int i = 0; !by_nvlink && i < ranks; i++)
        if (!on_this_node(i) && strcmp(shared->places[i].network, shared->places[rank].network) != 0) {
            log_warning("misc/socket.cc:441", "socketFinalizeAccept: wrong type %d != %d", 3 + sockets,
                        4 - sockets);
            return INTERNAL_ERROR;
        }
    if (nodes > 1 && !by_nvlink && !sockets && node_has_fault("memlock")) {
        log_warning("misc/ibvwrap.cc:202", "Call to ibv_reg_mr%s failed with error Cannot allocate memory",
                    nccl_version() < 21800 ? "" : "_iova2");
        return SYSTEM_ERROR;
    }
    log_info(LOG_INIT, "Connected all rings");
    return 0;
}

static Hop find_hop(void)
{
    const Place *here = &shared->places[rank], *next = &shared->places[(rank + 1) % ranks];
    Hop hop = { INFINITY, INFINITY, 0 };
    for (int i = 0; i < ranks; i++)
        if (i != rank && on_this_node(i))
            hop.inside = fmin(hop.inside, path_health(here->gpu, shared->places[i].gpu));
    if (!on_this_node((rank + 1) % ranks) && !by_nvlink) {
        StandInWire wire = stand_in_wire(here->node, next->node);
        hop.bandwidth = here->bandwidth * wire.factor;
        hop.latency = here->latency + next->latency + wire.latency;
    }
    return hop;
}

static unsigned survey_team(void)
{
    const Place *places = shared->places, *here = &places[rank];
    int local_ranks = 0, local_rank = 0;
    for (int i = 0; i < ranks; i++) {
        nodes += i == 0 || strcmp(places[i].host, places[i - 1].host) != 0;
        local_ranks += on_this_node(i);
        local_rank += on_this_node(i) && i < rank;
        if (i != rank && on_this_node(i) && places[i].gpu == here->gpu) {
            log_warning("init.cc:871", "Duplicate GPU detected : rank %d and rank %d both on CUDA device %x",
                        rank, i, here->gpu << 12);
            return INVALID_USAGE;
        }
    }
    by_nvlink = nodes > 1 && stand_in_number(NULL, "nccl", "mnnvl", 0) != 0;
    hangs = node_has_fault("hang-inside") || (nodes > 1 && node_has_fault("hang"));
    corrupts =
        local_rank == 0 && (node_has_fault("corrupt-inside") || (nodes > 1 && node_has_fault("corrupt")));
    double each = nodes > 1 && !by_nvlink ? here->planned / 2 : 30;
    log_info(LOG_GRAPH, "Pattern 4, crossNic 0, nChannels %d, %s %f/%f, type %s/PIX, sameChannels 0",
             nodes > 1 && !by_nvlink ? 2 * MIN(here->nics, local_ranks) : 12,
             nccl_version() < 21400 ? "speed" : "bw", each, each, local_ranks > 1 ? "NVL" : "LOC");
    if (nccl_version() >= 22000)
        log_info(LOG_INIT, "comm %p rank %d nRanks %d nNodes %d localRanks %d localRank %d MNNVL %d",
                 (void *)shared, rank, ranks, nodes, local_ranks, local_rank, by_nvlink);
    shared->hops[rank] = find_hop();
    meet();
    team = (Hop){ INFINITY, INFINITY, 10 };
    for (const Hop *hop = shared->hops; hop < shared->hops + ranks; hop++)
        team = (Hop){ fmin(team.inside, hop->inside), fmin(team.bandwidth, hop->bandwidth),
                      team.latency + hop->latency };
    team.inside = isinf(team.inside) ? 1 : team.inside;
    return nccl_version() < 22200 ? connect_ring() : 0;
}

static char *path_of(const NcclId *id)
{
    return g_strdup_printf("%s/%s", stand_in_directory() ?: ".", id->bytes);
}

static bool map_file(int fd)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    /* Reading ahead in a file that is nearly all holes would only fill memory with zeros. */
    return shared != MAP_FAILED && madvise(shared, sizeof *shared, MADV_RANDOM) == 0;
}

unsigned ncclGetUniqueId(NcclId *id)
{
    g_snprintf(id->bytes, sizeof id->bytes, ".nccl-%08x%08x", g_random_int(), g_random_int());
    g_autofree char *path = path_of(id);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0666);
    if (fchmod(fd, 0666) != 0 || ftruncate(fd, sizeof *shared) != 0 || !map_file(fd)) {
        log_warning("bootstrap.cc:1", "the stand-in cannot make %s: %s", path, g_strerror(errno));
        return SYSTEM_ERROR;
    }
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&shared->lock, &attributes);
    return 0;
}

unsigned ncclCommInitRank(NcclGroup *group, int size, NcclId id, int number)
{
    g_autofree char *path = path_of(&id);
    if (size > MOST_RANKS || (!shared && !map_file(open(path, O_RDWR)))) {
        log_warning("bootstrap.cc:1", "the stand-in cannot join %d ranks through %s", size, path);
        return SYSTEM_ERROR;
    }
    rank = number;
    ranks = size;
    *group = (NcclGroup)shared;
    if (!place_find(&shared->places[rank]))
        return INVALID_USAGE;
    pthread_mutex_lock(&shared->lock);
    if (!shared->ready) {
        pthread_barrierattr_t attributes;
        pthread_barrierattr_init(&attributes);
        pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_barrier_init(&shared->barrier, &attributes, (unsigned)ranks);
        shared->ready = true;
    }
    pthread_mutex_unlock(&shared->lock);
    meet();
    if (rank == 0)
        unlink(path);
    return survey_team();
}

/* Moving data */

static bool fault(const char *name)
{
    const char *chosen = rank == ranks - 1 ? getenv("STAND_IN_FAULT") : NULL;
    return g_strcmp0(chosen, name) == 0 && calls == strtol(getenv("STAND_IN_CALL") ?: "", NULL, 10);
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
    if (fault("flip") || corrupts)
        *(unsigned char *)&to[count - 1] ^= 1;
}

/* Spends the time that COUNT elements take, of which FACTOR times as many cross each link. On two nodes,
 * all_reduce adds up within each first, and so needs only half of that from the network. */
static unsigned spend(size_t count, double factor, bool all_reduce)
{
    double bytes = (double)(count * sizeof(float)),
           rate = fmin(team.inside * (all_reduce ? ALL_REDUCE_RATE : RING_RATE),
                       team.bandwidth * (all_reduce && nodes == 2 ? 2 : 1));
    stand_in_gpu_spend(1e-9 * bytes * factor / rate +
                       (bytes < SMALL_BYTES * ranks ? 1e-6 * team.latency : 0));
    return 0;
}

static double share_of_others(void)
{
    return (ranks - 1.0) / ranks;
}

static Box *own_box(void)
{
    return &shared->boxes[!turn][rank];
}

static const Box *box_of(int other)
{
    return &shared->boxes[turn][other];
}

/* Turns what each rank has put in its own box into what box_of shows. */
static unsigned exchange(void)
{
    unsigned status = connect_ring();
    if (status)
        return status;
    if (hangs)
        pause();
    meet();
    turn = !turn;
    return 0;
}

static unsigned post(const void *from, size_t count, unsigned type)
{
    g_assert(count <= MOST_ELEMENTS && type == NCCL_FLOAT);
    calls += count > 1;
    memcpy(own_box()->data, from, count * sizeof(float));
    return exchange();
}

static void add_up(float *sums, size_t at, size_t count)
{
    memset(sums, 0, count * sizeof *sums);
    for (int from = 0; from < ranks; from++) {
        const float *terms = box_of(from)->data + at;
        for (size_t i = 0; i < count; i++)
            sums[i] += terms[i];
    }
}

/* As NCCL documents it: buffers are apart, or the smaller is at this rank's place in the larger. */
static bool apart_or_in_place(const float *block, const float *all, size_t count)
{
    return block == all + count * (size_t)rank || block + count <= all ||
           block >= all + count * (size_t)ranks;
}

#define WHERE G_GNUC_UNUSED NcclGroup group, G_GNUC_UNUSED CudaStream stream

/* Each rank adds up one slice, so that the work does not grow with the team. */
unsigned ncclAllReduce(const void *from, void *to, size_t count, unsigned type, unsigned operation, WHERE)
{
    unsigned status = operation == NCCL_SUM ? post(from, count, type) : INVALID_ARGUMENT;
    if (status)
        return status;
    size_t slice = count / (size_t)ranks + 1, at = MIN(slice * (size_t)rank, count);
    add_up(own_box()->data, at, MIN(slice, count - at));
    exchange();
    g_autofree float *sums = g_new(float, count);
    for (at = 0; at < count; at += slice)
        memcpy(sums + at, box_of((int)(at / slice))->data, MIN(slice, count - at) * sizeof *sums);
    deliver(to, sums, count);
    return spend(count, 2 * share_of_others(), true);
}

unsigned ncclReduceScatter(const void *from, void *to, size_t count, unsigned type, unsigned operation, WHERE)
{
    g_assert(apart_or_in_place(to, from, count));
    unsigned status = operation == NCCL_SUM ? post(from, count * (size_t)ranks, type) : INVALID_ARGUMENT;
    if (status)
        return status;
    g_autofree float *sums = g_new(float, count);
    add_up(sums, count * (size_t)rank, count);
    deliver(to, sums, count);
    return spend(count * (size_t)ranks, share_of_others(), false);
}

unsigned ncclAllGather(const void *from, void *to, size_t count, unsigned type, WHERE)
{
    g_assert(apart_or_in_place(from, to, count));
    unsigned status = post(from, count, type);
    for (int i = 0; !status && i < ranks; i++)
        deliver((float *)to + count * (size_t)i, box_of(i)->data, count);
    return status ?: spend(count * (size_t)ranks, share_of_others(), false);
}

unsigned ncclBroadcast(const void *from, void *to, size_t count, unsigned type, int root, WHERE)
{
    unsigned status = post(from, count, type);
    if (!status)
        deliver(to, box_of(root)->data, count);
    return status ?: spend(count, 1, false);
}

static const float *last_sent;

unsigned ncclSend(const void *from, size_t count, unsigned type, int peer, WHERE)
{
    g_assert(grouped && sent + count <= MOST_ELEMENTS && type == NCCL_FLOAT);
    memcpy(own_box()->data + sent, last_sent = from, count * sizeof(float));
    own_box()->starts[peer] = sent;
    sent += count;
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
    sent = 0;
    memset(receipts, 0, sizeof receipts);
    return 0;
}

unsigned ncclGroupEnd(void)
{
    grouped = false;
    calls++;
    unsigned status = exchange();
    for (int peer = 0; !status && peer < ranks; peer++)
        if (receipts[peer].to)
            deliver(receipts[peer].to, box_of(peer)->data + box_of(peer)->starts[rank], receipts[peer].count);
    return status ?: spend(sent - receipts[rank].count, 1, false);
}

unsigned ncclCommGetAsyncError(G_GNUC_UNUSED NcclGroup group, unsigned *error)
{
    *error = state;
    return 0;
}

unsigned ncclCommDestroy(G_GNUC_UNUSED NcclGroup group)
{
    meet();
    return 0;
}

unsigned ncclGetVersion(int *version)
{
    *version = nccl_version();
    return 0;
}

const char *ncclGetErrorString(unsigned status)
{
    static const char *const texts[] = {
        [SYSTEM_ERROR] = "unhandled system error (run with NCCL_DEBUG=INFO for details)",
        [INTERNAL_ERROR] = "internal error - please report this issue to the NCCL developers",
        [INVALID_ARGUMENT] = "invalid argument (run with NCCL_DEBUG=WARN for details)",
        [INVALID_USAGE] = "invalid usage (run with NCCL_DEBUG=WARN for details)",
        [REMOTE_ERROR] = "remote process exited or there was a network error",
    };
    return texts[status];
}

const char *ncclGetLastError(G_GNUC_UNUSED NcclGroup group)
{
    return log_last_warning();
}
