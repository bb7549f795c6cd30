#include "engine/shim/sensing.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"

/* The CUDA device that a builtin is told to use, or NULL. */
static const char *cuda_device(const Member *member)
{
    for (const char *const *word = member->args; member->builtin && *word; word++) {
        const char *device = g_str_has_prefix(*word, "--device=") ? *word + strlen("--device=")
                             : text_is(*word, "--device")         ? word[1]
                                                                  : NULL;
        if (device && g_str_has_prefix(device, "cuda"))
            return strchr(device, ':') ? strchr(device, ':') + 1 : "0";
    }
    return NULL;
}

void sensing_add_options(GPtrArray *words, const Session *session, const Member *member)
{
    const TelemetrySettings *settings = &session->suite->telemetry;
    if (!settings->enabled)
        return;
    words_add(words, "--sensors", NULL);
    bool singly = member->workload->each_gpu == EACH_GPU_SINGLY && member->resources.gpus < 0;
    Vendor vendor = member->resources.gpu_vendor ? member->resources.gpu_vendor : member->node.gpu_vendor;
    const char *one = json_text_at(member->bench_case->params, "gpu");
    if (cuda_device(member))
        words_addf(words, "--gpus=%s", cuda_device(member));
    else if (!member->resources.gpus || vendor > VENDOR_NVIDIA)
        return;
    else
        words_addf(words, "--gpus=%s", singly && one ? one : "all");
    /* What runs beside it starts first, and may be meant to keep the GPU busy. */
    if (!member->bench_case->workload->beside && !member->bench_case->neighbours)
        words_addf(words, "--gpu-wait=%s",
                   number_exact(MIN(settings->gpu_wait, session->suite->engine.start_timeout / 2)).text);
}

void sensing_add_sampler(GPtrArray *words)
{
    g_autofree char *self = file_own_program("seatrial", NULL);
    if (self)
        words_addf(words, "--gpu-sampler=%s", self);
}
