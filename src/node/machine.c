#include "node/machine.h"

#include "base/text.h"

#include <math.h>

Machine *machine_new(Pool *pool, const char *name)
{
    Machine *machine = pool_alloc(pool, sizeof *machine);
    *machine =
        (Machine){ pool_text(pool, name), NAN, NAN, NAN, .nvidia.gpus = pool_array(pool), .pool = pool };
    return machine;
}

Gpu *machine_add_gpu(Machine *machine)
{
    Gpu *gpu = pool_alloc(machine->pool, sizeof *gpu);
    gpu->index = machine->nvidia.gpus->len;
    for (int i = 0; i < GPU_VALUE_COUNT; i++)
        gpu->values[i] = NAN;
    g_ptr_array_add(machine->nvidia.gpus, gpu);
    machine->nvidia.attached = MAX(machine->nvidia.attached, gpu->index + 1);
    return gpu;
}

GArray *machine_list_processes(Machine *machine, Gpu *gpu)
{
    if (!gpu->processes)
        gpu->processes = pool_keep(machine->pool, g_array_new(false, true, sizeof(GpuProcess)),
                                   (GDestroyNotify)g_array_unref);
    return gpu->processes;
}

const Error *machine_keep_error(Machine *machine, Error *error)
{
    return pool_keep(machine->pool, error, (GDestroyNotify)error_free);
}

bool card_is_driven(const Card *card)
{
    static const char *const drivers[] = { "nvidia", "amdgpu", "i915", "xe", NULL };
    return card->driver && g_strv_contains(drivers, card->driver);
}

Vendor machine_vendor(const Machine *machine, Vendor wanted)
{
    if (wanted != VENDOR_ANY)
        return wanted;
    if (machine->nvidia.attached > 0 || !machine->host)
        return VENDOR_NVIDIA;
    for (Vendor vendor = VENDOR_NVIDIA; vendor <= VENDOR_INTEL; vendor++)
        EACH(const Card, card, machine->host->cards)
            if (card->vendor == vendor && !card->integrated)
                return vendor;
    return VENDOR_NVIDIA;
}

/* Counts one more GPU. What is unknown of one is unknown of all. */
static void count_gpu(Pool *pool, Equipment *has, const char *model, double memory)
{
    if (has->gpus++ == 0) {
        has->gpu_model = model;
        has->gpu_memory = memory;
        return;
    }
    has->gpu_memory = isnan(memory) || memory < has->gpu_memory ? memory : has->gpu_memory;
    g_auto(GStrv) models = g_strsplit(has->gpu_model ? has->gpu_model : "", " + ", -1);
    if (!model || !has->gpu_model)
        has->gpu_model = NULL;
    else if (!g_strv_contains((const char *const *)models, model))
        has->gpu_model = pool_printf(pool, "%s + %s", has->gpu_model, model);
}

Equipment machine_equipment(const Machine *machine, Vendor wanted)
{
    const NvidiaDriver *nvidia = &machine->nvidia;
    Equipment has = { machine->cpus, machine->memory, machine->disk, 0, NAN };
    Vendor vendor = machine_vendor(machine, wanted);
    if (!nvidia->asked || (vendor != VENDOR_NVIDIA && !machine->host)) {
        has.gpus = NAN;
    } else if (vendor == VENDOR_NVIDIA) {
        has.driver = nvidia->version;
        EACH(const Gpu, gpu, nvidia->gpus)
            if (!gpu->fault)
                count_gpu(machine->pool, &has, gpu->name, gpu->values[GPU_MEMORY_TOTAL]);
        for (int i = nvidia->gpus->len; i < nvidia->attached; i++)
            count_gpu(machine->pool, &has, NULL, NAN);
    } else {
        EACH(const Card, card, machine->host->cards)
            if (card->vendor == vendor && card_is_driven(card) && !card->barred &&
                (!card->integrated || wanted == vendor))
                count_gpu(machine->pool, &has, card->name, card->memory);
    }
    return has;
}
