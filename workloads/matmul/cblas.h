/* A CBLAS, loaded at run time and held to one thread. */
#pragma once

#include "base/pool.h"
#include "workloads/matmul/problem.h"

/* Ours, Netlib's, value. */
#define CBLAS_CONSTANTS(X)                                                                                   \
    X(BLAS_BY_ROWS, CblasRowMajor, 101)                                                                      \
    X(BLAS_AS_IS, CblasNoTrans, 111)                                                                         \
    X(BLAS_TRANSPOSED, CblasTrans, 112)

#define CBLAS_GEMM(real)                                                                                     \
    (unsigned, unsigned, unsigned, int, int, int, real, const real *, int, const real *, int, real, real *,  \
     int)
#define CBLAS_FUNCTIONS(X)                                                                                   \
    X(void, cblas_dgemm, CBLAS_GEMM(double))                                                                 \
    X(void, cblas_sgemm, CBLAS_GEMM(float))

typedef struct {
    size_t row, rows, column, columns;
} Tile;

/* Loads FILE, or if that is NULL the best that is installed. Sets texts that POOL owns: KERNEL is NULL if
 * the library does not name one. */
bool cblas_load(const char *file, Pool *pool, const char **library, const char **kernel, Error **err);

/* Computes one tile of C. */
void cblas_multiply(const Problem *problem, Tile tile, const void *a, const void *b, void *c);

/* Whether the library is slower on one thread here than GIGAFLOPS, in each of several small products. */
bool cblas_is_slower_than(double gigaflops);
