#include "engine/local/link.h"

#include "base/os/file.h"
#include "base/text.h"
#include "shim/protocol.h"

#include <errno.h>
#include <glib-unix.h>

#define LONGEST_LINE (16 * MIB)

struct ShimLink {
    int control, events;
    guint watch;
    GString *pending;
    ShimLinkListener listener;
};

void shim_link_send(ShimLink *link, const char *word)
{
    g_autofree char *line = g_strconcat(word, "\n", NULL);
    file_write_all(link->control, line, strlen(line)); /* if the shim has gone, on_readable finds out */
}

static gboolean finish(ShimLink *link, const char *text)
{
    json_auto_t *report = text ? json_parse("report", text, NULL) : NULL;
    link->watch = 0;
    link->listener.ended(report, link->listener.data);
    return G_SOURCE_REMOVE;
}

static gboolean on_readable(int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    ShimLink *link = data;
    char chunk[16384];
    ssize_t n = read(fd, chunk, sizeof chunk);
    if (n < 0 && (errno == EAGAIN || errno == EINTR))
        return G_SOURCE_CONTINUE;
    if (n <= 0 || g_string_append_len(link->pending, chunk, n)->len > LONGEST_LINE)
        return finish(link, NULL);
    for (char *line = link->pending->str, *end; (end = strchr(line, '\n'));
         g_string_erase(link->pending, 0, end + 1 - line)) {
        *end = '\0';
        if (g_str_has_prefix(line, SHIM_READY))
            link->listener.ready(g_ascii_strtoll(line + strlen(SHIM_READY), NULL, 10), link->listener.data);
        else if (text_is(line, SHIM_DONE))
            shim_link_send(link, SHIM_FETCH);
        else if (g_str_has_prefix(line, SHIM_REPORT))
            return finish(link, line + strlen(SHIM_REPORT));
    }
    return G_SOURCE_CONTINUE;
}

ShimLink *shim_link_new(int control, int events, ShimLinkListener listener)
{
    ShimLink *link = g_new(ShimLink, 1);
    *link = (ShimLink){ control, events, g_unix_fd_add(events, G_IO_IN, on_readable, link),
                        g_string_new(NULL), listener };
    return link;
}

void shim_link_free(ShimLink *link)
{
    if (!link)
        return;
    g_clear_handle_id(&link->watch, g_source_remove);
    fd_close(&link->control);
    fd_close(&link->events);
    g_string_free(link->pending, TRUE);
    g_free(link);
}
