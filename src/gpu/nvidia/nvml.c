/* Loads NVML, and lists its GPUs. */
#include "gpu/nvidia/nvml.h"

#include "gpu/nvidia/nvml-calls.h"

#include <dlfcn.h>

enum { MOST_GPUS = 1024 };

unsigned nvml_note_fault(NvmlGpu *gpu, unsigned status)
{
    if (status == STATUS_GPU_LOST)
        gpu->fault = GPU_IS_LOST;
    else if (status == STATUS_RESET_REQUIRED)
        gpu->fault = GPU_NEEDS_RESET;
    else if (status == STATUS_NO_POWER)
        gpu->fault = GPU_LACKS_POWER;
    gpu->erred |= status == STATUS_UNKNOWN || status == STATUS_TIMEOUT || status == STATUS_INTERRUPTS ||
                  status == STATUS_CORRUPT_INFOROM;
    return status;
}

const char *nvml_explain(const Nvml *nvml, unsigned status)
{
    return nvml->explain ? nvml->explain(status) : "unknown error";
}

static void identify(Nvml *nvml, unsigned index)
{
    NvmlGpu *gpu = &nvml->gpus[index];
    *gpu = (NvmlGpu){ .nvml = nvml, .index = index };
    if (nvml_note_fault(gpu, CALL(nvml, DeviceGetHandleByIndex_v2, index, &gpu->handle)) != STATUS_OK) {
        gpu->handle = NULL;
        gpu->fault = gpu->fault ? gpu->fault : "cannot be opened";
    }
    if (ASK(gpu, DeviceGetName, gpu->name, sizeof gpu->name) != STATUS_OK)
        gpu->name[0] = 0;
    if (ASK(gpu, DeviceGetUUID, gpu->uuid, sizeof gpu->uuid) != STATUS_OK)
        gpu->uuid[0] = 0;
    if (ASK(gpu, DeviceGetSerial, gpu->serial, sizeof gpu->serial) != STATUS_OK)
        gpu->serial[0] = 0;
    if (ASK(gpu, DeviceGetVbiosVersion, gpu->vbios, sizeof gpu->vbios) != STATUS_OK)
        gpu->vbios[0] = 0;
    NvmlPci pci;
    if (ASK(gpu, DeviceGetPciInfo_v3, &pci) == STATUS_OK)
        g_strlcpy(gpu->bus_id, pci.bus_id, sizeof gpu->bus_id);
}

static void start_failed(const Nvml *nvml, unsigned status, Error **err)
{
    error_set(err, "the NVIDIA driver does not start: %s (NVML error %u)", nvml_explain(nvml, status),
              status);
    if (status == STATUS_VERSION_MISMATCH)
        error_hint(err, "the driver was upgraded while its old kernel module stayed loaded: reboot");
    else if (status == STATUS_NO_DRIVER)
        error_hint(err, "load the kernel module with 'modprobe nvidia'; if that fails, see dmesg");
    else if (status == STATUS_NO_PERMISSION)
        error_hint(err, "give this user access to /dev/nvidiactl and /dev/nvidia*");
    else
        error_hint(err, "look for NVRM lines in dmesg; in a container that had its GPUs before, restart it");
}

Nvml *nvml_open(bool *absent, Error **err)
{
    /* Never unloaded: its threads can outlive nvmlShutdown. */
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (absent)
        *absent = !library;
    if (!library) {
        error_set(err, "cannot load NVIDIA's management library: %s", dlerror());
        error_hint(err, "install the NVIDIA driver, or put its directory on LD_LIBRARY_PATH");
        return NULL;
    }
    g_autofree Nvml *starting = g_new0(Nvml, 1);
#define RESOLVE(name, parameters) starting->name = dlsym(library, "nvml" #name);
    NVML_FUNCTIONS(RESOLVE)
    starting->explain = dlsym(library, "nvmlErrorString");
    unsigned status = CALL(starting, Init_v2, );
    if (status != STATUS_OK) {
        start_failed(starting, status, err);
        return NULL;
    }

    g_autoptr(Nvml) nvml = g_steal_pointer(&starting);
    status = CALL(nvml, DeviceGetCount_v2, &nvml->count);
    if (status != STATUS_OK) {
        start_failed(nvml, status, err);
        return NULL;
    }
    if (CALL(nvml, SystemGetDriverVersion, nvml->driver, sizeof nvml->driver) != STATUS_OK)
        nvml->driver[0] = 0;
    int cuda;
    if (CALL(nvml, SystemGetCudaDriverVersion, &cuda) == STATUS_OK)
        g_snprintf(nvml->cuda, sizeof nvml->cuda, "%d.%d", cuda / 1000, cuda % 1000 / 10);
    nvml->count = MIN(nvml->count, MOST_GPUS);
    nvml->gpus = g_new0(NvmlGpu, nvml->count);
    for (unsigned i = 0; i < nvml->count; i++)
        identify(nvml, i);
    return g_steal_pointer(&nvml);
}

void nvml_close(Nvml *nvml)
{
    if (!nvml)
        return;
    if (nvml->Shutdown)
        nvml->Shutdown();
    g_free(nvml->gpus);
    g_free(nvml);
}

const char *nvml_driver_version(const Nvml *nvml)
{
    return nvml->driver;
}

const char *nvml_cuda_version(const Nvml *nvml)
{
    return nvml->cuda;
}

int nvml_count(const Nvml *nvml)
{
    return nvml->count;
}

NvmlGpu *nvml_gpu(const Nvml *nvml, int index)
{
    return &nvml->gpus[index];
}
