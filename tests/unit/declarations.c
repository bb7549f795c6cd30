/* Our declarations of libraries that are loaded at run time, against their makers' headers. */
#if __has_include(<nccl.h>) && __has_include(<cuda_runtime.h>)
#include <nccl.h>
#endif
#if __has_include(<mpi.h>)
#include <mpi.h>
#endif

#include "workloads/collective/mpi-api.h"
#include "workloads/collective/nccl-api.h"
#include "workloads/device/cuda-api.h"
#include "workloads/device/opencl-api.h"
#include "workloads/matmul/cblas.h"
#include "workloads/matmul/cublas.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#if __has_include(<CL/cl_ext.h>)
#include <CL/cl_ext.h>
#endif
#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <cuda.h>
#endif
#if __has_include(<cblas.h>)
#include <cblas.h>
#endif

#define SAME_FUNCTION(result, name, parameters)                                                              \
    g_assert_true(__builtin_types_compatible_p(__typeof__(name), result parameters));
#define SAME_CONSTANT(ours, theirs, value) g_assert_cmpint(theirs, ==, value);
#define SAME_HANDLE(type, variable, standard) g_assert_true((type)&variable == standard);
#define SAME_ERROR(theirs, value) g_assert_cmpint(theirs, ==, value);

static void test_opencl_matches_its_header(void)
{
#ifdef CL_DEVICE_PCI_BUS_INFO_KHR
    OPENCL_FUNCTIONS(SAME_FUNCTION)
    OPENCL_CONSTANTS(SAME_CONSTANT)
    OPENCL_ERRORS(SAME_ERROR)
#else
    g_test_skip("no recent OpenCL headers");
#endif
}

static void test_cuda_and_cublas_match_their_headers(void)
{
#ifdef CUDA_VERSION
    CUDA_FUNCTIONS(SAME_FUNCTION)
    CUDA_CONSTANTS(SAME_CONSTANT)
    g_assert_cmpint(sizeof(CudaUuid), ==, 16);
    CUBLAS_FUNCTIONS(SAME_FUNCTION)
    CUBLAS_CONSTANTS(SAME_CONSTANT)
#else
    g_test_skip("no CUDA toolkit");
#endif
}

static void test_cblas_matches_its_header(void)
{
#ifdef CBLAS_H
    CBLAS_FUNCTIONS(SAME_FUNCTION)
    CBLAS_CONSTANTS(SAME_CONSTANT)
#else
    g_test_skip("no cblas.h");
#endif
}

static void test_nccl_matches_its_header(void)
{
#ifdef NCCL_VERSION_CODE
    NCCL_FUNCTIONS(SAME_FUNCTION)
    NCCL_CONSTANTS(SAME_CONSTANT)
#else
    g_test_skip("no nccl.h");
#endif
}

static void test_open_mpi_matches_its_header(void)
{
#ifdef OPEN_MPI
    OPEN_MPI_FUNCTIONS(SAME_FUNCTION)
    OPEN_MPI_CONSTANTS(SAME_CONSTANT)
    OPEN_MPI_HANDLES(SAME_HANDLE)
    g_assert_true(OPEN_MPI_IN_PLACE == MPI_IN_PLACE && !MPI_STATUS_IGNORE);
#else
    g_test_skip("no mpi.h of Open MPI");
#endif
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/declarations/opencl-matches-its-header", test_opencl_matches_its_header);
    g_test_add_func("/declarations/cuda-and-cublas-match-their-headers",
                    test_cuda_and_cublas_match_their_headers);
    g_test_add_func("/declarations/cblas-matches-its-header", test_cblas_matches_its_header);
    g_test_add_func("/declarations/nccl-matches-its-header", test_nccl_matches_its_header);
    g_test_add_func("/declarations/open-mpi-matches-its-header", test_open_mpi_matches_its_header);
    return g_test_run();
}
