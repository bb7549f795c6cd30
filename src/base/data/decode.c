#include "base/data/decode.h"

#include "base/os/file.h"

#include <string.h>
#include <unicode/ucnv.h>

struct Decoder {
    UConverter *from, *to; /* ICU converts by way of UTF-16, in the pivot */
    UChar pivot[1024], *pivot_start, *pivot_end;
    bool strict, after_cr;
};

Decoder *decoder_new(void)
{
    return g_new0(Decoder, 1);
}

void decoder_free(Decoder *decoder)
{
    ucnv_close(decoder->from);
    ucnv_close(decoder->to);
    g_free(decoder);
}

/* Returns the length of the byte order mark. */
static size_t open_converters(Decoder *decoder, const char *bytes, size_t size)
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark;
    const char *encoding = ucnv_detectUnicodeSignature(bytes, (int32_t)MIN(size, 4), &mark, &status);
    if (g_strcmp0(encoding, "UTF-EBCDIC") == 0) { /* ICU knows its mark, and has no converter for it */
        encoding = NULL;
        mark = 0;
    }
    decoder->from = ucnv_open(encoding ? encoding : "UTF-8", &status);
    decoder->to = ucnv_open("UTF-8", &status);
    decoder->pivot_start = decoder->pivot_end = decoder->pivot;
    if (decoder->strict)
        ucnv_setToUCallBack(decoder->from, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    if (U_FAILURE(status))
        g_error("ICU has no converter: %s", u_errorName(status));
    return (size_t)mark;
}

/* Appends the bytes with every line end as LF. The decoder remembers a last CR, since a CRLF can be split
 * between two calls. */
static void append_lines(Decoder *decoder, const char *at, const char *end, GString *text)
{
    while (at < end) {
        at += decoder->after_cr && *at == '\n';
        const char *cr = memchr(at, '\r', (size_t)(end - at));
        g_string_append_len(text, at, (cr ? cr : end) - at);
        if ((decoder->after_cr = cr))
            g_string_append_c(text, '\n');
        at = cr ? cr + 1 : end;
    }
}

/* False if a strict decoder has stopped at a bad byte. */
static bool convert(Decoder *decoder, const char *bytes, size_t size, bool last, GString *text)
{
    const char *end = bytes + size;
    if (!decoder->from)
        bytes += open_converters(decoder, bytes, size);
    UErrorCode status;
    do {
        char block[16384] = "", *filled = block;
        status = U_ZERO_ERROR;
        ucnv_convertEx(decoder->to, decoder->from, &filled, block + sizeof block, &bytes, end, decoder->pivot,
                       &decoder->pivot_start, &decoder->pivot_end,
                       decoder->pivot + G_N_ELEMENTS(decoder->pivot), false, last, &status);
        append_lines(decoder, block, filled, text);
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    if (U_SUCCESS(status))
        return true;
    /* What came just before the bad byte is still in the pivot. */
    g_autofree char *rest =
        g_utf16_to_utf8(decoder->pivot_start, decoder->pivot_end - decoder->pivot_start, NULL, NULL, NULL);
    append_lines(decoder, rest, rest + strlen(rest), text);
    return false;
}

#define NO_BREAK_SPACE "\u00a0"

void decoder_feed(Decoder *decoder, const char *bytes, size_t size, bool last, GString *text)
{
    size_t held = text->len;
    convert(decoder, bytes, size, last, text);
    for (char *at = text->str + held; (at += strlen(at)) < text->str + text->len;)
        *at = ' ';
    char *to = strstr(text->str + held, NO_BREAK_SPACE);
    if (!to)
        return;
    for (const char *from = to; *from; to++) {
        bool space = strncmp(from, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0;
        *to = space ? ' ' : *from;
        from += space ? strlen(NO_BREAK_SPACE) : 1;
    }
    g_string_truncate(text, (size_t)(to - text->str));
}

GString *output_decode(const char *bytes, size_t size)
{
    g_autoptr(Decoder) decoder = decoder_new();
    GString *text = g_string_sized_new(size);
    decoder_feed(decoder, bytes, size, true, text);
    return text;
}

char *text_decode(const char *name, const char *bytes, size_t size, Error **err)
{
    g_autoptr(Decoder) decoder = decoder_new();
    g_autoptr(GString) text = g_string_sized_new(size);
    decoder->strict = true;
    if (convert(decoder, bytes, size, true, text) && strlen(text->str) == text->len)
        return g_string_free(g_steal_pointer(&text), FALSE);

    /* The bad byte is where the decoded text ends: either a NUL, or the byte at which the converter
     * stopped. */
    char bad[32] = { 0 };
    if (strlen(text->str) == text->len)
        ucnv_getInvalidChars(decoder->from, bad, &(int8_t){ sizeof bad }, &(UErrorCode){ U_ZERO_ERROR });
    size_t line = 1, column = 1;
    for (const char *at = text->str; *at; at++, column++)
        if (*at == '\n')
            line++, column = 0;
    error_set(err, "%s:%zu:%zu: byte 0x%02x is not %s text", name, line, column, (unsigned char)*bad,
              ucnv_getName(decoder->from, &(UErrorCode){ U_ZERO_ERROR }));
    error_hint(err, SAVE_AS_UTF8);
    return NULL;
}

char *file_read_text(const char *path, size_t limit, Error **err)
{
    size_t size;
    g_autofree char *bytes = file_read(path, limit, &size, err);
    return bytes ? text_decode(path, bytes, size, err) : NULL;
}

json_t *json_read_file(const char *path, size_t limit, Error **err)
{
    g_autofree char *text = file_read_text(path, limit, err);
    return text ? json_parse(path, text, err) : NULL;
}
