#include "node/collect.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"
#include "shim/protocol.h"

#include <math.h>

/* A file is never given less than this, so that a busy machine is not taken for a hung one. */
enum { LEAST_SECONDS = 5, MARGIN_SECONDS = 30 };
#define QUICK_TOOL_SECONDS "0.7"

char *collect_snapshot(const CollectRequest *request, Error **err)
{
    g_autofree char *shim = file_own_program(SHIM_PROGRAM, err), *self = file_own_program("seatrial", NULL);
    if (!shim)
        return NULL;
    double seconds = fmax(LEAST_SECONDS, request->seconds);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, shim, SHIM_SNAPSHOT, NULL);
    words_addf(words, SNAPSHOT_ROOT "%s", request->root);
    words_addf(words, SNAPSHOT_SECONDS "%s", number_exact(seconds).text);
    if (request->quick)
        words_add(words, SNAPSHOT_TOOL_SECONDS QUICK_TOOL_SECONDS, NULL);
    if (request->skip_gpu_tools)
        words_add(words, SNAPSHOT_SKIP_GPU_TOOLS, NULL);
    else if (self)
        words_addf(words, SNAPSHOT_SEATRIAL "%s", self);
    g_auto(Output) output = { 0 };
    if (process_capture(words_end(words), NULL, seconds + MARGIN_SECONDS, CAPTURE_INTERRUPTIBLE, &output,
                        err))
        return g_utf8_make_valid(output.out, -1);
    error_prefix(err, "cannot take a snapshot of this machine");
    return NULL;
}
