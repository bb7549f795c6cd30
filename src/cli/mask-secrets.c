/* The hidden command that the shim executes when the runner has died. It masks the secrets in the attempt's
 * files, which would otherwise stay there until someone resumed the run. */
#include "cli/common/command.h"
#include "engine/local/local.h"
#include "run/unmasked.h"

static int mask(G_GNUC_UNUSED const void *values, const Arguments *arguments)
{
    const char *dir = arguments->operands->pdata[0];
    g_autoptr(Secrets) secrets = secrets_new(NULL);
    /* A finished attempt is left as it is, because a resume still has to read its metrics from the files. */
    return local_left_result(dir) || unmasked_clear(dir, secrets, NULL) ? 0 : EXIT_FAIL;
}

static const Option options[] = { { 0 } };

const Command command_mask_secrets = {
    { MASK_COMMAND, "DIR", .options = options }, .least = 1, .most = 1, .run = mask
};
