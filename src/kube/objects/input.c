#include "kube/objects/input.h"

#include <errno.h>
#include <string.h>

enum { CHUNK = 1 << 16, LONGEST_LINE = 1 << 20 };

bool input_has(SavedInput *input, size_t size)
{
    while (input->buffer->len - input->at < size && input->file) {
        char bytes[CHUNK];
        size_t got = fread(bytes, 1, CHUNK, input->file);
        input->failure = ferror(input->file) ? errno : 0;
        g_string_erase(input->buffer, 0, (gssize)input->at);
        input->at = 0;
        decoder_feed(input->decoder, bytes, got, got < CHUNK, input->buffer);
        if (got < CHUNK)
            input->file = NULL;
    }
    return input->buffer->len - input->at >= size;
}

const char *input_peek_line(SavedInput *input, size_t *size)
{
    for (size_t held = 0; held < LONGEST_LINE && input_has(input, held + 1);) {
        const char *start = input->buffer->str + input->at;
        size_t searched = held;
        held = input->buffer->len - input->at;
        const char *end = memchr(start + searched, '\n', held - searched);
        if (end) {
            *size = end + 1 - start;
            return start;
        }
    }
    *size = input->buffer->len - input->at;
    return *size ? input->buffer->str + input->at : NULL;
}

void input_take(SavedInput *input, size_t size)
{
    const char *at = input->buffer->str + input->at, *end = at + size;
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        input->line++;
    input->at += size;
}
