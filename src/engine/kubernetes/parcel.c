#include "engine/kubernetes/parcel.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum { HEADER_MOST = 64, CHECKSUM_LENGTH = 8 };

#define TEXT_MOST (16 * MIB) /* for entries that are held in memory */

typedef enum { PART_HEADER, PART_NAME, PART_BODY, PART_CHECKSUM } Part;

struct Parcel {
    ParcelPlaces places;
    ParcelContents contents;
    uint32_t crc;
    Part part;
    guint64 wanted; /* bytes that the part still lacks */
    GString *parts[PART_CHECKSUM + 1];
    EntryKind kind;
    guint64 mode, size;
    int fd; /* where the body goes, if not into PARTS */
};

Parcel *parcel_new(const ParcelPlaces *places)
{
    Parcel *parcel = g_new(Parcel, 1);
    *parcel = (Parcel){ .places = *places, .fd = -1 };
    for (size_t i = 0; i < G_N_ELEMENTS(parcel->parts); i++)
        parcel->parts[i] = g_string_new(NULL);
    return parcel;
}

void parcel_free(Parcel *parcel)
{
    if (!parcel)
        return;
    if (parcel->fd >= 0)
        unlink(parcel->places.scratch);
    fd_close(&parcel->fd);
    for (size_t i = 0; i < G_N_ELEMENTS(parcel->parts); i++)
        g_string_free(parcel->parts[i], TRUE);
    g_free(parcel->contents.report);
    g_free(parcel->contents.tail);
    g_free(parcel);
}

const ParcelContents *parcel_contents(const Parcel *parcel)
{
    return &parcel->contents;
}

static bool read_numbers(const char *text, guint64 *numbers, guint count)
{
    g_auto(GStrv) words = g_strsplit(text, " ", (int)count);
    bool fine = g_strv_length(words) == count;
    for (guint i = 0; fine && i < count; i++)
        fine = g_ascii_string_to_unsigned(words[i], 10, 0, G_MAXINT64, &numbers[i], NULL);
    return fine;
}

static bool take_header(Parcel *parcel, Error **err)
{
    char *header = g_strchomp(parcel->parts[PART_HEADER]->str);
    guint64 numbers[3];
    if (!*header || !strchr("rotdfe", *header) || header[1] != ' ' || !read_numbers(header + 2, numbers, 3))
        return error_set(err, "an entry's header is damaged");
    parcel->kind = (EntryKind)*header;
    parcel->mode = numbers[0];
    parcel->size = numbers[1];
    parcel->wanted = numbers[2];
    bool on_disk = parcel->kind == ENTRY_FILE || parcel->kind == ENTRY_OUTPUT;
    if (parcel->wanted > WIRE_NAME_MOST || (!on_disk && parcel->size > TEXT_MOST))
        return error_set(err, "an entry is too large");
    if (!on_disk)
        return true;
    parcel->fd = open(parcel->places.scratch, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                      parcel->mode & S_IXUSR ? 0777 : 0666);
    return parcel->fd >= 0 || error_errno(err, "cannot write %s", parcel->places.scratch);
}

/* No entry is a link, so a name without ".." stays beneath the directory. */
static char *path_of_entry(const Parcel *parcel, Error **err)
{
    const GString *name = parcel->parts[PART_NAME];
    g_autofree char *fenced = g_strconcat("/", name->str, "/", NULL);
    if (strlen(name->str) == name->len && !strstr(fenced, "//") && !strstr(fenced, "/../"))
        return g_build_filename(parcel->places.results, name->str, NULL);
    g_autofree char *shown = text_excerpt(name->str, 80);
    error_set(err, "'%s' is not a name within the results directory", shown);
    return NULL;
}

static bool move_body(Parcel *parcel, const char *path, Error **err)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (!file_make_dirs(parent, err))
        return false;
    if (rename(parcel->places.scratch, path) != 0)
        return error_errno(err, "cannot write %s", path);
    fd_close(&parcel->fd);
    return true;
}

static bool take_end(ParcelContents *contents, const char *text, Error **err)
{
    guint64 numbers[5];
    if (!contents->report || !read_numbers(text, numbers, G_N_ELEMENTS(numbers)))
        return error_set(err, "the last entry is damaged");
    contents->digest = (Digest){ numbers[0], (uint32_t)numbers[1] };
    contents->files_left = numbers[2];
    contents->bytes_left = numbers[3];
    contents->waiting = numbers[4];
    return contents->complete = true;
}

static bool take_entry(Parcel *parcel, Error **err)
{
    ParcelContents *contents = &parcel->contents;
    const GString *body = parcel->parts[PART_BODY];
    g_autofree char *expected = g_strdup_printf("%08x", parcel->crc), *path = NULL;
    if (!text_is(expected, parcel->parts[PART_CHECKSUM]->str))
        return error_set(err, "a checksum does not match");
    switch (parcel->kind) {
    case ENTRY_REPORT:
        g_free(contents->report);
        contents->report = g_strdup(body->str);
        return true;
    case ENTRY_TAIL:
        g_free(contents->tail);
        contents->tail = text_printable(body->str, body->len);
        return true;
    case ENTRY_OUTPUT:
        return contents->has_output = move_body(parcel, parcel->places.output, err);
    case ENTRY_DIRECTORY:
        return (path = path_of_entry(parcel, err)) && file_make_dirs(path, err);
    case ENTRY_FILE:
        return (path = path_of_entry(parcel, err)) && move_body(parcel, path, err);
    default:
        return take_end(contents, body->str, err);
    }
}

/* Acts on the part that is now whole, and turns to the next. */
static bool finish_part(Parcel *parcel, Error **err)
{
    Part part = parcel->part;
    parcel->part = part == PART_CHECKSUM ? PART_HEADER : part + 1;
    if (part == PART_HEADER)
        return take_header(parcel, err);
    if (part != PART_CHECKSUM) {
        parcel->wanted = part == PART_NAME ? parcel->size : CHECKSUM_LENGTH;
        return true;
    }
    bool fine = take_entry(parcel, err);
    for (size_t i = 0; i < G_N_ELEMENTS(parcel->parts); i++)
        g_string_truncate(parcel->parts[i], 0);
    return fine;
}

bool parcel_feed(Parcel *parcel, const char *bytes, size_t size, Error **err)
{
    while (size && !parcel->contents.complete) {
        bool header = parcel->part == PART_HEADER;
        size_t length = header ? 1 : MIN(size, parcel->wanted);
        GString *part = parcel->parts[parcel->part];
        if (parcel->part != PART_CHECKSUM)
            parcel->crc = wire_crc(parcel->crc, bytes, length);
        if (parcel->part != PART_BODY || parcel->fd < 0)
            g_string_append_len(part, bytes, (gssize)length);
        else if (!file_write_all(parcel->fd, bytes, length))
            return error_errno(err, "cannot write %s", parcel->places.scratch);
        bool whole = header ? *bytes == '\n' || part->len > HEADER_MOST : (parcel->wanted -= length) == 0;
        if (whole && !finish_part(parcel, err))
            return false;
        bytes += length;
        size -= length;
    }
    return true;
}
