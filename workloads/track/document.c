#include "workloads/track/document.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"

#define ZLIB_CONST
#include <zlib.h>

#define MOST_BYTES (64 * MIB)
enum { MOST_VALUES = 4000000, GZIP_WINDOW = 16 + MAX_WBITS };

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(z_stream, inflateEnd)

static bool is_gzip(const void *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

static bool gunzip(const char *bytes, size_t size, GString *out, Error **err)
{
    g_auto(z_stream) stream = { .next_in = (const Bytef *)bytes, .avail_in = (uInt)size };
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK) {
        Bytef chunk[16384];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        g_string_append_len(out, (const char *)chunk, stream.next_out - chunk);
        if (out->len > MOST_BYTES) {
            error_set(err, "unpacks to more than the limit of %s", bytes_rounded(MOST_BYTES).text);
            return error_hint(err, "check that this is the right file");
        }
        if (status == Z_STREAM_END && is_gzip(stream.next_in, stream.avail_in))
            status = inflateReset(&stream); /* pigz -i and bgzip write several members */
    }
    if (status == Z_STREAM_END)
        return true;
    error_set(err, "damaged gzip data: %s", stream.msg ? stream.msg : "it ends too soon");
    return error_hint(err, "copy or compress the file again");
}

/* Returns an upper bound on the number of JSON values. A value of two bytes can take a hundred once it is
 * parsed, so a limit on the file's size alone would not limit the memory. */
static size_t count_values(const char *text)
{
    size_t count = 1;
    for (; *text; text++)
        count += *text == ',' || *text == '[' || *text == '{';
    return count;
}

json_t *document_parse(const char *name, const char *bytes, size_t size, Error **err)
{
    g_autoptr(GString) unpacked = g_string_new(NULL);
    if (is_gzip(bytes, size)) {
        if (!gunzip(bytes, size, unpacked, err)) {
            error_prefix(err, "%s", name);
            return NULL;
        }
        bytes = unpacked->str;
        size = unpacked->len;
    }
    g_autofree char *text = g_strndup(bytes, size);
    if (count_values(text) > MOST_VALUES) {
        error_set(err, "%s: more than the limit of %d JSON values", name, MOST_VALUES);
        error_hint(err, "check that this is the right file");
        return NULL;
    }
    json_t *document = json_parse(name, text, err);
    if (!document)
        error_hint(err, "check that the file is whole, and save it as UTF-8 without a byte order mark");
    return document;
}

json_t *document_read(const char *path, Error **err)
{
    size_t size;
    g_autofree char *bytes = file_read(path, MOST_BYTES, &size, err);
    return bytes ? document_parse(path, bytes, size, err) : NULL;
}

bool document_mismatch(const char *key, const char *expected, const json_t *found, Error **err)
{
    g_autofree char *description = json_describe(found);
    return error_set(err, "%s: expected %s, found %s", key, expected, description);
}

bool document_number(const char *key, const json_t *value, double *out, Error **err)
{
    *out = json_number_value(value);
    return json_is_number(value) || document_mismatch(key, "a finite number", value, err);
}

bool document_beam(const json_t *object, Beam *beam, Error **err)
{
    const struct {
        const char *key;
        double *out;
        bool positive;
    } fields[] = { { "p0c", &beam->p0c, true }, { "mass0", &beam->mass0, true }, { "q0", &beam->q0, false } };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const json_t *value = json_object_get(object, fields[i].key);
        if (json_array_size(value) == 1)
            value = json_array_get(value, 0);
        if (value && !document_number(fields[i].key, value, fields[i].out, err))
            return false;
        if (fields[i].positive && *fields[i].out <= 0)
            return document_mismatch(fields[i].key, "a positive number of eV", value, err);
    }
    return true;
}
