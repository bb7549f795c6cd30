/* Ranks that mpirun started, and collectives on the host through Open MPI. */
#include "workloads/collective/mpi-api.h"
#include "workloads/collective/watch.h"
#include "workloads/collective/world.h"
#include "workloads/device/library.h"

#include <dlfcn.h>
#include <string.h>

enum { OPEN_MPI_CONSTANTS(LIBRARY_CONSTANT) };

#define HANDLE_MEMBER(type, variable, standard) type variable;
static struct {
    OPEN_MPI_FUNCTIONS(LIBRARY_MEMBER)
    OPEN_MPI_HANDLES(HANDLE_MEMBER)
} mpi;
#define EVERYONE mpi.ompi_mpi_comm_world

static World world;

static bool succeeded(int status, const char *call, Error **err)
{
    if (status == 0)
        return true;
    char text[LONGEST_MPI_ERROR] = "";
    mpi.MPI_Error_string(status, text, &(int){ 0 });
    return error_set(err, "%s: %s", call, text);
}

#define CALL(function, ...) succeeded(mpi.function(__VA_ARGS__), #function, err)

bool mpi_load(Error **err)
{
    static const char *const names[] = { OPEN_MPI_FUNCTIONS(LIBRARY_NAME) OPEN_MPI_HANDLES(LIBRARY_NAME) 0 };
    /* Globally, for its own plug-ins' sake, and so that a preloaded profiler sees our calls. */
    void *library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    if (library ? library_bind(RTLD_DEFAULT, names, &mpi, err) : error_set(err, "%s", dlerror()))
        return true;
    error_prefix(err, "an MPI launcher started this, but Open MPI cannot be loaded");
    return error_hint(err, "install openmpi-bin (dnf: openmpi), or add its lib directory to LD_LIBRARY_PATH; "
                           "for an image, use 'seatrial image build --mpi'");
}

static bool gather(const void *mine, void *all, size_t size, Error **err)
{
    MpiType byte = mpi.ompi_mpi_byte;
    return CALL(MPI_Gather, mine, (int)size, byte, all, (int)size, byte, 0, EVERYONE);
}

static bool share(void *bytes, size_t size, Error **err)
{
    return CALL(MPI_Bcast, bytes, (int)size, mpi.ompi_mpi_byte, 0, EVERYONE);
}

static bool barrier(Error **err)
{
    return CALL(MPI_Barrier, EVERYONE);
}

static void leave(G_GNUC_UNUSED void *unused)
{
    mpi.MPI_Finalize();
}

const World *world_of_mpi(Pool *pool, Error **err)
{
    watch_step("starting MPI");
    world = (World){ .gather = gather, .share = share, .barrier = barrier };
    if (!CALL(MPI_Init, NULL, NULL) || !CALL(MPI_Comm_set_errhandler, EVERYONE, mpi.ompi_mpi_errors_return) ||
        !CALL(MPI_Comm_rank, EVERYONE, &world.rank) || !CALL(MPI_Comm_size, EVERYONE, &world.size))
        return NULL;
    return pool_keep(pool, &world, leave);
}

static bool start(const Call *call, Error **err)
{
    const void *from = call->spare ? OPEN_MPI_IN_PLACE : call->send;
    float *to = call->receive;
    MpiType type = mpi.ompi_mpi_float;
    int count = (int)call->count;
    int next = (world.rank + 1) % world.size, previous = (world.rank + world.size - 1) % world.size;
    switch (call->kind) {
    case ALL_REDUCE:
        return CALL(MPI_Allreduce, from, to, count, type, mpi.ompi_mpi_op_sum, EVERYONE);
    case ALL_GATHER:
        return CALL(MPI_Allgather, from, count, type, to, count, type, EVERYONE);
    case REDUCE_SCATTER:
        return CALL(MPI_Reduce_scatter_block, from, to, count, type, mpi.ompi_mpi_op_sum, EVERYONE);
    case ALL_TO_ALL:
        return CALL(MPI_Alltoall, from, count, type, to, count, type, EVERYONE);
    case BROADCAST: /* MPI's has one buffer */
        if (!call->spare && world.rank == call->root)
            memcpy(to, call->send, call->count * sizeof *to);
        return CALL(MPI_Bcast, to, count, type, call->root, EVERYONE);
    case SEND_RECEIVE:
        if (call->spare)
            return CALL(MPI_Sendrecv_replace, to, count, type, next, 0, previous, 0, EVERYONE, NULL);
        return CALL(MPI_Sendrecv, from, count, type, next, 0, to, count, type, previous, 0, EVERYONE, NULL);
    }
    g_assert_not_reached();
}

const Transport *transport_of_mpi(void)
{
    static char version[LONGEST_MPI_VERSION];
    static const Transport transport = { version, G_MAXINT, .scatters_to_start = true, .start = start,
                                         .barrier = barrier };
    mpi.MPI_Get_library_version(version, &(int){ 0 });
    version[strcspn(version, ",\n")] = '\0';
    return &transport;
}
