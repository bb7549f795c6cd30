#include "server/state.h"

#include "base/os/interrupt.h"
#include "engine/ssh/wire/protocol.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool server_emit(GBytes *frame, void *data, Error **err)
{
    Server *server = data;
    g_autoptr(GBytes) owned = frame;
    size_t left;
    for (const char *bytes = g_bytes_get_data(owned, &left); left && !server->hung_up;) {
        struct pollfd fds[] = { { server->output, POLLOUT, 0 }, { interrupt_fd(), POLLIN, 0 } };
        poll(fds, G_N_ELEMENTS(fds), -1);
        ssize_t count = write(server->output, bytes, left);
        server->hung_up = interrupt_signal() || (count < 0 && errno != EAGAIN);
        bytes += MAX(0, count);
        left -= (size_t)MAX(0, count);
    }
    return !server->hung_up || error_set(err, "the runner has gone");
}

void server_send(Server *server, const char *say, json_t *head)
{
    server_emit(frame_format(say, head, NULL, 0), server, NULL);
}

void server_remark(void *server, const char *text)
{
    server_send(server, SAY_REMARK, json_pack("{so}", "text", json_text(text)));
}

void server_check_tuning(Server *server)
{
    if (!server->tuned || local_tuning_agents.holds(&server->tuning, NULL))
        return;
    server->tuned = false;
    server_send(server, SAY_UNTUNED, NULL);
}
