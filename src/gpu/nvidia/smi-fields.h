/* What the fields of nvidia-smi's report mean. smi.c flattens both of its forms to paths, in lower case and
 * with "_" for a space, such as "ecc_errors/volatile/dram_uncorrectable". */
#pragma once

#include "gpu/driver.h"

/* A field outside any GPU. */
void smi_read_driver_field(GpuDriver *driver, const char *path, const char *text);

/* A field at PATH below GPU. */
void smi_read_gpu_field(GpuDriver *driver, Gpu *gpu, const char *path, const char *text);

enum { SMI_MOST_GPUS = 1024 };
