#include "engine/ssh/wire/frame.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { CHECKSUM_LENGTH = 8, READ_SIZE = 64 << 10 };

void frame_clear(Frame *frame)
{
    json_decref(frame->head);
    g_free(frame->data);
    *frame = (Frame){ 0 };
}

static unsigned long checksum(const char *text)
{
    return crc32(0, (const Bytef *)text, (uInt)strlen(text));
}

GBytes *frame_format(const char *say, json_t *head, const void *data, size_t size)
{
    json_auto_t *object = head ?: json_object();
    json_object_set_new(object, "say", json_string(say));
    g_autofree char *text = json_format(object, STYLE_COMPACT), *encoded = g_base64_encode(data, size),
                    *body = g_strconcat(text, "\t", encoded, NULL);
    char *line = g_strdup_printf(FRAME_MARK "%08lx%s\n", checksum(body), body);
    return g_bytes_new_take(line, strlen(line));
}

bool frame_parse(char *text, Frame *frame)
{
    char *tab = strchr(text, '\t'), expected[CHECKSUM_LENGTH + 1];
    if (!tab || tab - text < CHECKSUM_LENGTH)
        return false;
    snprintf(expected, sizeof expected, "%08lx", checksum(text + CHECKSUM_LENGTH));
    if (memcmp(text, expected, CHECKSUM_LENGTH) != 0)
        return false;
    *tab++ = '\0';
    int state = 0;
    guint saved = 0;
    size_t length = strlen(tab);
    frame->data = g_malloc(length / 4 * 3 + 4);
    frame->size = g_base64_decode_step(tab, length, (guchar *)frame->data, &state, &saved);
    frame->data[frame->size] = '\0';
    frame->head = json_parse("frame", text + CHECKSUM_LENGTH, NULL);
    frame->say = json_text_at(frame->head, "say");
    return frame->say;
}

bool line_reader_fill(LineReader *reader, int fd)
{
    GString *pending = reader->pending = reader->pending ?: g_string_new(NULL);
    /* Drop it; the rest of the line will fail its checksum. */
    if (pending->len - reader->used > FRAME_LONGEST)
        reader->used = reader->searched = pending->len;
    g_string_erase(pending, 0, (gssize)reader->used);
    reader->searched -= reader->used;
    reader->used = 0;
    char chunk[READ_SIZE];
    ssize_t count = read(fd, chunk, sizeof chunk);
    for (ssize_t i = 0; i < count; i++) /* a NUL must not hide a mark later in its line */
        chunk[i] = (char)(chunk[i] ?: ' ');
    g_string_append_len(pending, chunk, MAX(0, count));
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

char *line_reader_next(LineReader *reader)
{
    GString *pending = reader->pending;
    if (!pending)
        return NULL;
    char *line = pending->str + reader->used, *end = strchr(pending->str + reader->searched, '\n');
    reader->searched = end ? (size_t)(end + 1 - pending->str) : pending->len;
    if (!end)
        return NULL;
    *end = '\0';
    reader->used = reader->searched;
    return line;
}

void line_reader_clear(LineReader *reader)
{
    if (reader->pending)
        g_string_free(reader->pending, TRUE);
    *reader = (LineReader){ 0 };
}
