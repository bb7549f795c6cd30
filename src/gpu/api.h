/* How the built-in workloads reach a GPU: the first part of a --device. */
#pragma once

#include "gpu/vendor.h"

#define API_CUDA "cuda"
#define API_OPENCL "opencl"

/* Set for a builtin that seatrial has given GPUs, unless it is to use CUDA. */
#define API_VARIABLE "SEATRIAL_GPU_API"
/* The builtin's build is unknown to seatrial, so it should use CUDA only if it has it. */
#define API_ANY "any"

/* Whether this build has kernels for CUDA, which takes nvcc. Those for OpenCL are always there. */
bool gpu_build_has_cuda(void);

/* The major version of that nvcc, or 0. */
int gpu_build_cuda_major(void);

/* The API through which this build drives VENDOR's GPUs. */
const char *gpu_api_of_build(const GpuVendor *vendor);

/* "CUDA and OpenCL", or "OpenCL alone". */
const char *gpu_apis_of_build(void);
