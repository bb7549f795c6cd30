/* The dialect in which a kernel is written once. Each workloads/FOLDER/NAME.kernel is compiled as OpenCL C
 * at run time and, where there is nvcc, as CUDA at build time. This file comes before it, and its
 * #include "workloads/..." lines are expanded by the build. Host C may include this too, to share structures
 * and FUNCTIONs with a kernel; KERNEL_SOURCE is defined for the kernel alone.
 *
 *     KERNEL void scale(GLOBAL double *x, double by, uint64_t count)
 *     {
 *         if (global_index() < count)
 *             x[global_index()] *= by;
 *     }
 *
 *     KERNEL               an entry point; KERNEL_OF(N) if it is only launched in groups of N
 *     FUNCTION             any other function
 *     GLOBAL, LOCAL        what a pointer points into: a buffer, or a SHARED array
 *     SHARED               an array that a group shares, declared at the top of a KERNEL
 *     TABLE                a constant array at file scope
 *
 * Keep to what C99 and C++ have in common, with the integers of <stdint.h> and the functions of <math.h>.
 * As in *.simd.c files, a * b + c is rounded twice: write fma() where it is wanted. */
#pragma once

#if defined(__OPENCL_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_FP64
#endif
#define KERNEL_SOURCE
#define KERNEL __kernel
#define KERNEL_OF(group) __kernel __attribute__((reqd_work_group_size(group, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define TABLE __constant

/* Macros, since some compilers have these types already. */
#define uint8_t uchar
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

#define global_index() get_global_id(0)
#define global_count() get_global_size(0)
#define local_index() ((int)get_local_id(0))
#define local_count() ((int)get_local_size(0))
#define group_index() get_group_id(0)
#define group_count() get_num_groups(0)
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define atomic_add_u32(counter, amount) atomic_add(counter, amount)
#define double_bits(number) as_ulong(number)
#define bits_double(bits) as_double(bits)

#elif defined(__CUDACC__)

#include <stdint.h>

#define HAS_FP64
#define KERNEL_SOURCE
#define KERNEL extern "C" __global__
#define KERNEL_OF(group) KERNEL __launch_bounds__(group)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define TABLE static __constant__ const
#define restrict __restrict__

#define global_index() ((size_t)blockIdx.x * blockDim.x + threadIdx.x)
#define global_count() ((size_t)gridDim.x * blockDim.x)
#define local_index() ((int)threadIdx.x)
#define local_count() ((int)blockDim.x)
#define group_index() ((size_t)blockIdx.x)
#define group_count() ((size_t)gridDim.x)
#define group_barrier() __syncthreads()
#define atomic_add_u32(counter, amount) atomicAdd(counter, amount)
#define double_bits(number) ((uint64_t)__double_as_longlong(number))
#define bits_double(bits) __longlong_as_double((long long)(bits))

#else

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HAS_FP64
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL
#define TABLE static const

/* clang-format off */
#define double_bits(number) ((union { double d; uint64_t u; }){ .d = (number) }.u)
#define bits_double(bits) ((union { double d; uint64_t u; }){ .u = (bits) }.d)
/* clang-format on */

#endif
