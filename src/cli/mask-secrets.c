/* What a shim becomes when its runner has died, so that the attempt's files do not keep their secrets until
 * someone resumes the run. */
#include "cli/common/command.h"
#include "engine/local/local.h"
#include "run/unmasked.h"

static int mask(G_GNUC_UNUSED const void *values, const Arguments *arguments)
{
    const char *dir = arguments->operands->pdata[0];
    g_autoptr(Secrets) secrets = secrets_new(NULL);
    /* The figures of an attempt that finished have yet to be read. */
    return local_left_result(dir) || unmasked_clear(dir, secrets, NULL) ? 0 : EXIT_FAIL;
}

static const Option options[] = { { 0 } };

const Command command_mask_secrets = {
    { MASK_COMMAND, "DIR", .options = options }, .least = 1, .most = 1, .run = mask
};
