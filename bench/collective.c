/* bench-collective OP BYTES REPETITIONS ROUNDS: under mpirun, a line for each round, with the slowest rank's
 * microseconds for one call in a plain loop, then by the workload's own measure(), then in the loop again.
 * Between processes even two plain loops differ by a tenth. */
#include "base/os/clock.h"
#include "base/text.h"
#include "workloads/collective/measure.h"
#include "workloads/collective/mpi-api.h"
#include "workloads/device/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define HANDLE_MEMBER(type, variable, standard) type variable;
static struct {
    OPEN_MPI_FUNCTIONS(LIBRARY_MEMBER)
    OPEN_MPI_HANDLES(HANDLE_MEMBER)
} mpi;

static double loop(const MeasureSetup *setup, int count)
{
    const char *op = setup->sweep->operation->name;
    float *from = setup->buffers->send, *to = setup->buffers->receive;
    int rank = setup->world->rank, ranks = setup->world->size;
    long times = setup->sweep->iterations;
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
        mpi.MPI_Bcast(to, count, type, 0, all);
    for (long left = text_is(op, "sendrecv") ? times : 0; left > 0; left--)
        mpi.MPI_Sendrecv(from, count, type, next, 0, to, count, type, previous, 0, all, NULL);
    return (clock_now() - start) / (double)times;
}

static double warm_loop(const MeasureSetup *setup, int count)
{
    loop(setup, count);
    return loop(setup, count);
}

static void print_slowest(const World *world, double seconds, char end)
{
    g_autofree double *all = g_new0(double, world->size);
    world->gather(&seconds, all, sizeof seconds, NULL);
    for (int i = 0; i < world->size; i++)
        seconds = MAX(seconds, all[i]);
    if (world->rank == 0)
        printf("%g%c", 1e6 * seconds, end);
}

int main(int argc, char **argv)
{
    static const char *const names[] = { OPEN_MPI_FUNCTIONS(LIBRARY_NAME) OPEN_MPI_HANDLES(LIBRARY_NAME) 0 };
    if (argc != 5 || !mpi_load(NULL) || !library_bind(RTLD_DEFAULT, names, &mpi, NULL))
        return 2;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Device) cpu = device_open(&(Trial){ "cpu", 1, .text = text }, NULL);
    g_autoptr(Pool) pool = pool_new();
    long times = strtol(argv[3], NULL, 10);
    size_t bytes = strtoul(argv[2], NULL, 10);
    Sweep sweep = { operation_find(argv[1], NULL), .iterations = times, .warmups = times };
    MeasureSetup setup = { &sweep, world_of_mpi(pool, NULL), transport_of_mpi(), .on_host = true };
    if (!cpu || !sweep.operation || !setup.world)
        return 2;
    setup.device = cpu;
    setup.memory = device_info(cpu)->memory;
    setup.buffers = buffers_new(cpu, measure_buffer_length(&setup, bytes / sizeof(float)), pool, NULL);
    Place place = sweep.operation->kind == BROADCAST ? IN_PLACE : OUT_OF_PLACE; /* MPI's has one buffer */
    for (long rounds = strtol(argv[4], NULL, 10); rounds > 0; rounds--) {
        Timing timing;
        print_slowest(setup.world, warm_loop(&setup, (int)(bytes / sizeof(float))), ' ');
        if (!measure(&setup, operation_count(sweep.operation, bytes, setup.world->size), times, place,
                     &timing, NULL) ||
            timing.wrong)
            return 1;
        print_slowest(setup.world, timing.seconds, ' ');
        print_slowest(setup.world, warm_loop(&setup, (int)(bytes / sizeof(float))), '\n');
    }
    return 0;
}
