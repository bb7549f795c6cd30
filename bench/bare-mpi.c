/* bare-mpi OP BYTES REPETITIONS: under mpirun, the slowest rank's microseconds for one call, in a plain loop.
 */
#include "base/clock.h"
#include "base/text.h"
#include "workloads/collective/mpi-api.h"
#include "workloads/common/pages.h"
#include "workloads/device/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define HANDLE_MEMBER(type, variable, standard) type variable;
static struct {
    OPEN_MPI_FUNCTIONS(LIBRARY_MEMBER)
    OPEN_MPI_HANDLES(HANDLE_MEMBER)
} mpi;

static int rank, ranks;

static double loop(const char *op, float *from, float *to, int count, long times)
{
    MpiGroup all = mpi.ompi_mpi_comm_world;
    MpiType type = mpi.ompi_mpi_float;
    int block = count / ranks, next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    mpi.MPI_Barrier(all);
    double start = clock_now();
    for (long left = text_is(op, "all_reduce") ? times : 0; left > 0; left--)
        mpi.MPI_Allreduce(from, to, count, type, mpi.ompi_mpi_op_sum, all);
    for (long left = text_is(op, "all_gather") ? times : 0; left > 0; left--)
        mpi.MPI_Allgather(from, block, type, to, block, type, all);
    for (long left = text_is(op, "reduce_scatter") ? times : 0; left > 0; left--)
        mpi.MPI_Reduce_scatter_block(from, to, block, type, mpi.ompi_mpi_op_sum, all);
    for (long left = text_is(op, "alltoall") ? times : 0; left > 0; left--)
        mpi.MPI_Alltoall(from, block, type, to, block, type, all);
    for (long left = text_is(op, "broadcast") ? times : 0; left > 0; left--)
        mpi.MPI_Bcast(from, count, type, 0, all);
    for (long left = text_is(op, "sendrecv") ? times : 0; left > 0; left--)
        mpi.MPI_Sendrecv(from, count, type, next, 0, to, count, type, previous, 0, all, NULL);
    return (clock_now() - start) / (double)times;
}

int main(int argc, char **argv)
{
    static const char *const names[] = { OPEN_MPI_FUNCTIONS(LIBRARY_NAME) OPEN_MPI_HANDLES(LIBRARY_NAME) 0 };
    if (argc != 4 || !dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL) ||
        !library_bind(RTLD_DEFAULT, names, &mpi, NULL))
        return 2;
    mpi.MPI_Init(NULL, NULL);
    mpi.MPI_Comm_rank(mpi.ompi_mpi_comm_world, &rank);
    mpi.MPI_Comm_size(mpi.ompi_mpi_comm_world, &ranks);
    g_autoptr(Pool) pool = pool_new();
    size_t bytes = strtoul(argv[2], NULL, 10);
    int count = (int)(bytes / sizeof(float));
    long times = strtol(argv[3], NULL, 10);
    float *from = pages_new(pool, bytes, PAGES_PRIVATE, NULL),
          *to = pages_new(pool, bytes, PAGES_PRIVATE, NULL);
    for (int i = 0; i < count; i++)
        from[i] = to[i] = (float)i;
    loop(argv[1], from, to, count, times); /* to warm up */
    double mine = loop(argv[1], from, to, count, times), *all = pool_alloc(pool, (size_t)ranks * sizeof mine);
    mpi.MPI_Gather(&mine, sizeof mine, mpi.ompi_mpi_byte, all, sizeof mine, mpi.ompi_mpi_byte, 0,
                   mpi.ompi_mpi_comm_world);
    for (int i = 0; i < ranks; i++)
        mine = MAX(mine, all[i]);
    if (rank == 0)
        printf("%g\n", 1e6 * mine);
    return mpi.MPI_Finalize();
}
