#include "gpu/nvidia/sampler.h"

#include "base/os/clock.h"
#include "base/pool.h"
#include "base/quantity.h"
#include "base/text.h"
#include "gpu/sampling.h"

#include <math.h>

static NvmlGpu *find(const Nvml *nvml, const char *id)
{
    long index;
    if (count_parse(id, 0, nvml_count(nvml) - 1, &index, NULL))
        return nvml_gpu(nvml, (int)index);
    for (int i = 0; *id && i < nvml_count(nvml); i++)
        if (g_str_has_prefix(nvml_gpu(nvml, i)->uuid, id))
            return nvml_gpu(nvml, i);
    return NULL;
}

GPtrArray *nvml_choose(const Nvml *nvml, const char *ids, Error **err)
{
    g_autoptr(GPtrArray) gpus = g_ptr_array_new();
    g_auto(GStrv) list = g_strsplit(ids ? ids : "", ",", -1);
    for (int i = 0; !ids && i < nvml_count(nvml); i++)
        g_ptr_array_add(gpus, nvml_gpu(nvml, i));
    for (char **id = list; *id; id++) {
        NvmlGpu *gpu = find(nvml, g_strstrip(*id));
        if (!gpu) {
            error_set(err, "the NVIDIA driver has no whole GPU '%s'", *id);
            error_hint(err, "compare CUDA_VISIBLE_DEVICES with `nvidia-smi -L`");
            return NULL;
        }
        if (!g_ptr_array_find(gpus, gpu, NULL))
            g_ptr_array_add(gpus, gpu);
    }
    if (gpus->len)
        return g_steal_pointer(&gpus);
    error_set(err, "the NVIDIA driver has no GPU to offer");
    error_hint(err, "`seatrial check` shows why");
    return NULL;
}

bool nvml_order_is_cudas(const Nvml *nvml)
{
    for (int i = 1; i < nvml_count(nvml); i++)
        if (!text_is(nvml_gpu(nvml, i)->name, nvml_gpu(nvml, 0)->name))
            return text_is(g_getenv("CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
    return true;
}

char *nvml_sample(const GPtrArray *gpus, bool energy)
{
    static const struct {
        GpuValue value;
        double scale;
    } columns[] = {
        [COLUMN_UTILISATION] = { GPU_UTILISATION, 100 },
        [COLUMN_MEMORY_USED] = { GPU_MEMORY_USED, 0x1p-20 },
        [COLUMN_CLOCK] = { GPU_CLOCK, 1 },
        [COLUMN_MEMORY_CLOCK] = { GPU_MEMORY_CLOCK, 1 },
        [COLUMN_POWER] = { GPU_POWER, 1 },
        [COLUMN_TEMPERATURE] = { GPU_TEMPERATURE, 1 },
        [COLUMN_REASONS] = { GPU_CLOCK_REASONS, 1 },
        [COLUMN_ECC_CORRECTED] = { GPU_ECC_CORRECTED, 1 },
        [COLUMN_ECC_UNCORRECTED] = { GPU_ECC_UNCORRECTED, 1 },
        [COLUMN_ENERGY] = { GPU_ENERGY, 1 },
    };
    GString *rows = g_string_new(NULL);
    EACH(NvmlGpu, gpu, gpus) {
        g_string_append_printf(rows, "%s, %d", *gpu->uuid ? gpu->uuid : number_exact(gpu->index).text,
                               gpu->index);
        for (int column = COLUMN_UTILISATION; column < COLUMN_ENERGY + energy; column++) {
            if (column == COLUMN_SERIAL) {
                g_string_append_printf(rows, ", %s", *gpu->serial ? gpu->serial : "[N/A]");
                continue;
            }
            double value = nvml_read(gpu, columns[column].value) * columns[column].scale;
            g_string_append_printf(rows, isnan(value) ? ", [N/A]" : ", %.3f", value);
            if (column == COLUMN_ENERGY && !isnan(value))
                g_string_append_printf(rows, ", %.3f", clock_now());
        }
        g_string_append_c(rows, '\n');
    }
    return g_string_free(rows, FALSE);
}
