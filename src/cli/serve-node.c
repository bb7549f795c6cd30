/* The hidden command that the ssh engine runs on each node. */
#include "base/text.h"
#include "cli/common/command.h"
#include "engine/ssh/wire/protocol.h"
#include "server/server.h"

static int serve(G_GNUC_UNUSED const void *values, const Arguments *arguments)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(GPtrArray) places = words_new();
    EACH(const char, place, arguments->operands)
        words_add(places, place, NULL);
    return server_run(words_end(places), &err) ? 0 : print_error(err, EXIT_USAGE);
}

static const Option options[] = { { 0 } };

const Command command_serve_node = {
    { SERVE_COMMAND, "DIR...", .options = options }, .least = 1, .most = -1, .run = serve
};
