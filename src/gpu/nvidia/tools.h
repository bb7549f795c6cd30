/* The commands whose output a snapshot keeps of NVIDIA's GPUs. This uses only libc, for the shim. */
#pragma once

#include "gpu/sampling.h"

#include <unistd.h>

#define KEY_SMI "nvidia-smi -q"
#define KEY_SMI_NVLINK_STATES "nvidia-smi nvlink -s"
#define KEY_SMI_NVLINK_ERRORS "nvidia-smi nvlink -e"
#define KEY_NVML "seatrial " NVML_COMMAND

/* Replaces this process with nvidia-smi, which GKE and the GPU Operator keep off every path. */
static inline void smi_exec(char *const *argv)
{
    execvp(argv[0], argv);
    execv("/usr/bin/nvidia-smi", argv);
    setenv("LD_LIBRARY_PATH", "/usr/local/nvidia/lib64:/home/kubernetes/bin/nvidia/lib64", 1);
    execv("/usr/local/nvidia/bin/nvidia-smi", argv);
    execv("/home/kubernetes/bin/nvidia/bin/nvidia-smi", argv);
    if (chroot("/run/nvidia/driver") == 0 && chdir("/") == 0)
        execv("/usr/bin/nvidia-smi", argv);
}
