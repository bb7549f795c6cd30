/* The child process in which a check talks to NVIDIA's driver, since a broken one hangs. */
#include "cli/common/command.h"
#include "node/host.h"

static int ask(G_GNUC_UNUSED const void *values, G_GNUC_UNUSED const Arguments *arguments)
{
    json_auto_t *answer = host_ask_nvml();
    print_result(json_format(answer, STYLE_COMPACT));
    return 0;
}

const Command command_check_nvml = { { NVML_COMMAND, "" }, .run = ask };
