#include "gpu/api.h"

#include <string.h>

bool gpu_build_has_cuda(void)
{
    return SEATRIAL_CUDA_MAJOR > 0;
}

int gpu_build_cuda_major(void)
{
    return SEATRIAL_CUDA_MAJOR;
}

const char *gpu_api_of_build(const GpuVendor *vendor)
{
    return strcmp(vendor->api, API_CUDA) == 0 && gpu_build_has_cuda() ? API_CUDA : API_OPENCL;
}

const char *gpu_apis_of_build(void)
{
    return gpu_build_has_cuda() ? "CUDA and OpenCL" : "OpenCL alone";
}
