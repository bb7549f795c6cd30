/* The hidden command that the shim starts to sample this machine's GPUs (see gpu/sampling.h). */
#include "cli/common/command.h"
#include "gpu/nvidia/sampler.h"
#include "gpu/sampling.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const char *ids;
} Options;

static const Option options[] = { { "id", 0, OPTION_TEXT, offsetof(Options, ids), "LIST" }, { 0 } };

static int sample(const void *values, G_GNUC_UNUSED const Arguments *arguments)
{
    const char *ids = ((const Options *)values)->ids;
    g_autoptr(Error) err = NULL;
    g_autoptr(Nvml) nvml = nvml_open(NULL, &err);
    if (nvml && ids && g_ascii_isdigit(*ids) && !nvml_order_is_cudas(nvml))
        ids = NULL; /* Sample all GPUs: sampling the wrong one would report a busy workload as idle. */
    g_autoptr(GPtrArray) gpus = nvml ? nvml_choose(nvml, ids, &err) : NULL;
    if (!gpus) {
        print_result(g_strconcat(err->message, "\n", NULL));
        return EXIT_NOT_JUDGED;
    }
    char cue;
    for (bool cued = false, more = true;;) {
        print_result(nvml_sample(gpus, cued));
        if (fflush(stdout) != 0 || !more)
            return 0;
        cued = poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, GPU_PERIOD_MS) > 0;
        more = !cued || read(STDIN_FILENO, &cue, 1) == 1;
    }
}

const Command command_sample_gpus = { { SAMPLER_COMMAND, "", .options = options },
                                      sizeof(Options),
                                      .run = sample };
