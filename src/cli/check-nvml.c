/* The hidden command through which a check queries NVIDIA's driver. It is a child process because a call into
 * a broken driver can hang. */
#include "cli/common/command.h"
#include "gpu/nvidia/health.h"
#include "gpu/sampling.h"

static int ask(G_GNUC_UNUSED const void *values, G_GNUC_UNUSED const Arguments *arguments)
{
    g_autoptr(Pool) pool = pool_new();
    json_auto_t *answer = gpu_driver_to_json(nvml_health(pool));
    print_result(json_format(answer, STYLE_COMPACT));
    return 0;
}

const Command command_check_nvml = { { NVML_COMMAND, "" }, .run = ask };
