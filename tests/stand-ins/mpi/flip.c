/* Preloaded in front of the real MPI: flips one bit of the result of all-reduce number STAND_IN_CALL. */
#include "workloads/collective/mpi-api.h"

#include <dlfcn.h>
#include <stdlib.h>

#define DECLARE(result, name, parameters) result name parameters;
OPEN_MPI_FUNCTIONS(DECLARE)

int MPI_Allreduce(const void *from, void *to, int count, MpiType type, MpiOperator operation, MpiGroup group)
{
    static long calls;
    __typeof__(MPI_Allreduce) *real = dlsym(RTLD_DEFAULT, "PMPI_Allreduce");
    int status = real(from, to, count, type, operation, group);
    if (++calls == strtol(getenv("STAND_IN_CALL") ?: "", NULL, 10))
        *(unsigned char *)((float *)to + count / 2) ^= 1;
    return status;
}
