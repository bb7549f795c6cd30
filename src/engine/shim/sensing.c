#include "engine/shim/sensing.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"

void sensing_add_options(GPtrArray *words, const Session *session, const Member *member)
{
    const TelemetrySettings *settings = &session->suite->telemetry;
    if (!settings->enabled || member->bench_case->snapshot)
        return;
    words_add(words, "--sensors", NULL);
    if (!member->gpu_vendor || !gpu_vendor_can_be_sampled(member->gpu_vendor))
        return;
    if (member->only_gpu >= 0)
        words_addf(words, "--gpus=%d", member->only_gpu);
    else
        words_add(words, "--gpus=all", NULL);
    /* Do not wait for an idle GPU if other workloads run beside this one. They start first, and may be meant
     * to keep it busy. */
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
