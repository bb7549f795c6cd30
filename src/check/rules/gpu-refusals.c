/* Decides which warnings about a GPU fail its node in a fleet's run. See check/refusals.h. */
#include "check/rules/gpu-rules.h"

#include "base/text.h"

enum { FAR_HOTTER_C = 20, LEFT_OVER_BYTES = 1 << 30 };

Refusal gpu_refuse_if_odd(G_GNUC_UNUSED const GpuInContext *subject)
{
    return REFUSE_IF_ODD;
}

/* A workstation's card is sold with ECC off. */
Refusal gpu_refuse_if_odd_or_module(const GpuInContext *subject)
{
    return gpu_is_module(subject->gpu) ? REFUSE_ALWAYS : REFUSE_IF_ODD;
}

/* Refuses an idle GPU only if it is far hotter than another of its model. Heat alone is not enough, since a
 * passive card may still be cooling down after the load. */
Refusal gpu_refuse_if_far_hotter(const GpuInContext *subject)
{
    static const GpuValue sensors[] = { GPU_TEMPERATURE, GPU_MEMORY_TEMPERATURE };
    EACH(const Gpu, other, subject->driver->gpus)
        for (size_t i = 0;
             other->name && text_is(other->name, subject->gpu->name) && i < G_N_ELEMENTS(sensors); i++)
            if (subject->values[sensors[i]] >= other->values[sensors[i]] + FAR_HOTTER_C &&
                !(subject->values[GPU_UTILISATION] > 0))
                return REFUSE_ALWAYS;
    return REFUSE_NEVER;
}

/* Refuses a GPU on which one process had much memory in both snapshots. A display server or a monitor uses
 * less, and other work that merely overlapped the run is no fault. */
Refusal gpu_refuse_if_left_over(const GpuInContext *subject)
{
    const GArray *now = subject->gpu->processes,
                 *before = subject->before ? subject->before->processes : NULL;
    for (guint i = 0; now && before && i < now->len; i++) {
        const GpuProcess *process = &g_array_index(now, GpuProcess, i);
        for (guint j = 0; j < before->len; j++)
            if (process->pid == g_array_index(before, GpuProcess, j).pid &&
                process->memory >= LEFT_OVER_BYTES)
                return REFUSE_ALWAYS;
    }
    return REFUSE_NEVER;
}
