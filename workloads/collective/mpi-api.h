/* The part of Open MPI (3 to 5, libmpi.so.40) that we use. Its handles are the addresses of its variables. */
#pragma once

typedef struct ompi_communicator_t *MpiGroup;
typedef struct ompi_datatype_t *MpiType;
typedef struct ompi_op_t *MpiOperator;
typedef struct ompi_errhandler_t *MpiHandler;
typedef struct ompi_status_public_t MpiStatus;

#define OPEN_MPI_IN_PLACE ((void *)1)

/* Each row is X(our name, MPI's name, value). */
#define OPEN_MPI_CONSTANTS(X)                                                                                \
    X(LONGEST_MPI_ERROR, MPI_MAX_ERROR_STRING, 256)                                                          \
    X(LONGEST_MPI_VERSION, MPI_MAX_LIBRARY_VERSION_STRING, 256)

/* Each row is X(type, Open MPI's variable, MPI's name). */
#define OPEN_MPI_HANDLES(X)                                                                                  \
    X(MpiGroup, ompi_mpi_comm_world, MPI_COMM_WORLD)                                                         \
    X(MpiType, ompi_mpi_byte, MPI_BYTE)                                                                      \
    X(MpiType, ompi_mpi_float, MPI_FLOAT)                                                                    \
    X(MpiOperator, ompi_mpi_op_sum, MPI_SUM)                                                                 \
    X(MpiHandler, ompi_mpi_errors_return, MPI_ERRORS_RETURN)

#define OPEN_MPI_FUNCTIONS(X)                                                                                \
    X(int, MPI_Init, (int *, char ***))                                                                      \
    X(int, MPI_Finalize, (void))                                                                             \
    X(int, MPI_Get_library_version, (char *, int *))                                                         \
    X(int, MPI_Error_string, (int, char *, int *))                                                           \
    X(int, MPI_Comm_set_errhandler, (MpiGroup, MpiHandler))                                                  \
    X(int, MPI_Comm_rank, (MpiGroup, int *))                                                                 \
    X(int, MPI_Comm_size, (MpiGroup, int *))                                                                 \
    X(int, MPI_Barrier, (MpiGroup))                                                                          \
    X(int, MPI_Bcast, (void *, int, MpiType, int, MpiGroup))                                                 \
    X(int, MPI_Gather, (const void *, int, MpiType, void *, int, MpiType, int, MpiGroup))                    \
    X(int, MPI_Allgather, (const void *, int, MpiType, void *, int, MpiType, MpiGroup))                      \
    X(int, MPI_Alltoall, (const void *, int, MpiType, void *, int, MpiType, MpiGroup))                       \
    X(int, MPI_Allreduce, (const void *, void *, int, MpiType, MpiOperator, MpiGroup))                       \
    X(int, MPI_Reduce_scatter_block, (const void *, void *, int, MpiType, MpiOperator, MpiGroup))            \
    X(int, MPI_Sendrecv,                                                                                     \
      (const void *, int, MpiType, int, int, void *, int, MpiType, int, int, MpiGroup, MpiStatus *))         \
    X(int, MPI_Sendrecv_replace, (void *, int, MpiType, int, int, int, int, MpiGroup, MpiStatus *))
