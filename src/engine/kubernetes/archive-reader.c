#include "engine/kubernetes/archive-reader.h"

#include "base/os/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum { HEADER_MOST = 64, CHECKSUM_LENGTH = 8 };

#define TEXT_MOST (16 * MIB) /* for entries that are held in memory */

typedef enum { PART_HEADER, PART_NAME, PART_BODY, PART_CHECKSUM } Part;

struct ArchiveReader {
    ArchivePlaces places;
    ArchiveContents contents;
    uint32_t crc;
    Part part;
    guint64 wanted; /* bytes that the part still lacks */
    GString *parts[PART_CHECKSUM + 1];
    EntryKind kind;
    guint64 mode, size;
    int fd; /* where the body goes, if not into PARTS */
};

ArchiveReader *archive_reader_new(const ArchivePlaces *places)
{
    ArchiveReader *archive = g_new(ArchiveReader, 1);
    *archive = (ArchiveReader){ .places = *places, .fd = -1 };
    for (size_t i = 0; i < G_N_ELEMENTS(archive->parts); i++)
        archive->parts[i] = g_string_new(NULL);
    return archive;
}

void archive_reader_free(ArchiveReader *archive)
{
    if (!archive)
        return;
    if (archive->fd >= 0)
        unlink(archive->places.scratch);
    fd_close(&archive->fd);
    for (size_t i = 0; i < G_N_ELEMENTS(archive->parts); i++)
        g_string_free(archive->parts[i], TRUE);
    g_free(archive->contents.report);
    g_free(archive->contents.tail);
    g_free(archive);
}

const ArchiveContents *archive_reader_contents(const ArchiveReader *archive)
{
    return &archive->contents;
}

static bool read_numbers(const char *text, guint64 *numbers, guint count)
{
    g_auto(GStrv) words = g_strsplit(text, " ", (int)count);
    bool fine = g_strv_length(words) == count;
    for (guint i = 0; fine && i < count; i++)
        fine = g_ascii_string_to_unsigned(words[i], 10, 0, G_MAXINT64, &numbers[i], NULL);
    return fine;
}

static bool take_header(ArchiveReader *archive, Error **err)
{
    char *header = g_strchomp(archive->parts[PART_HEADER]->str);
    guint64 numbers[3];
    if (!*header || !strchr("rotdfe", *header) || header[1] != ' ' || !read_numbers(header + 2, numbers, 3))
        return error_set(err, "an entry's header is damaged");
    archive->kind = (EntryKind)*header;
    archive->mode = numbers[0];
    archive->size = numbers[1];
    archive->wanted = numbers[2];
    bool on_disk = archive->kind == ENTRY_FILE || archive->kind == ENTRY_OUTPUT;
    if (archive->wanted > WIRE_NAME_MOST || (!on_disk && archive->size > TEXT_MOST))
        return error_set(err, "an entry is too large");
    if (!on_disk)
        return true;
    archive->fd = open(archive->places.scratch, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                       archive->mode & S_IXUSR ? 0777 : 0666);
    return archive->fd >= 0 || error_errno(err, "cannot write %s", archive->places.scratch);
}

/* No entry is a link, so a name without ".." stays beneath the directory. */
static char *path_of_entry(const ArchiveReader *archive, Error **err)
{
    const GString *name = archive->parts[PART_NAME];
    g_autofree char *fenced = g_strconcat("/", name->str, "/", NULL);
    if (strlen(name->str) == name->len && !strstr(fenced, "//") && !strstr(fenced, "/../"))
        return g_build_filename(archive->places.results, name->str, NULL);
    g_autofree char *shown = text_excerpt(name->str, 80);
    error_set(err, "'%s' is not a name within the results directory", shown);
    return NULL;
}

static bool move_body(ArchiveReader *archive, const char *path, Error **err)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (!file_make_dirs(parent, err))
        return false;
    if (rename(archive->places.scratch, path) != 0)
        return error_errno(err, "cannot write %s", path);
    fd_close(&archive->fd);
    return true;
}

static bool take_end(ArchiveContents *contents, const char *text, Error **err)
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

static bool take_entry(ArchiveReader *archive, Error **err)
{
    ArchiveContents *contents = &archive->contents;
    const GString *body = archive->parts[PART_BODY];
    g_autofree char *expected = g_strdup_printf("%08x", archive->crc), *path = NULL;
    if (!text_is(expected, archive->parts[PART_CHECKSUM]->str))
        return error_set(err, "a checksum does not match");
    switch (archive->kind) {
    case ENTRY_REPORT:
        g_free(contents->report);
        contents->report = g_strdup(body->str);
        return true;
    case ENTRY_TAIL:
        g_free(contents->tail);
        contents->tail = text_printable(body->str, body->len);
        return true;
    case ENTRY_OUTPUT:
        return contents->has_output = move_body(archive, archive->places.output, err);
    case ENTRY_DIRECTORY:
        return (path = path_of_entry(archive, err)) && file_make_dirs(path, err);
    case ENTRY_FILE:
        return (path = path_of_entry(archive, err)) && move_body(archive, path, err);
    default:
        return take_end(contents, body->str, err);
    }
}

/* Acts on the part that is now whole, and turns to the next. */
static bool finish_part(ArchiveReader *archive, Error **err)
{
    Part part = archive->part;
    archive->part = part == PART_CHECKSUM ? PART_HEADER : part + 1;
    if (part == PART_HEADER)
        return take_header(archive, err);
    if (part != PART_CHECKSUM) {
        archive->wanted = part == PART_NAME ? archive->size : CHECKSUM_LENGTH;
        return true;
    }
    bool fine = take_entry(archive, err);
    for (size_t i = 0; i < G_N_ELEMENTS(archive->parts); i++)
        g_string_truncate(archive->parts[i], 0);
    return fine;
}

bool archive_reader_feed(ArchiveReader *archive, const char *bytes, size_t size, Error **err)
{
    while (size && !archive->contents.complete) {
        bool header = archive->part == PART_HEADER;
        size_t length = header ? 1 : MIN(size, archive->wanted);
        GString *part = archive->parts[archive->part];
        if (archive->part != PART_CHECKSUM)
            archive->crc = wire_crc(archive->crc, bytes, length);
        if (archive->part != PART_BODY || archive->fd < 0)
            g_string_append_len(part, bytes, (gssize)length);
        else if (!file_write_all(archive->fd, bytes, length))
            return error_errno(err, "cannot write %s", archive->places.scratch);
        bool whole = header ? *bytes == '\n' || part->len > HEADER_MOST : (archive->wanted -= length) == 0;
        if (whole && !finish_part(archive, err))
            return false;
        bytes += length;
        size -= length;
    }
    return true;
}
