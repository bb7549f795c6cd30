#include "shim/net/archive-writer.h"

#include "base/os/small-files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINE_BYTES = 3 * 1000, /* a line is then one atomic write to a pipe */
    ENTRY_COST = 64,
    DEEPEST = 100,
};

typedef struct {
    const ArchiveSources *sources;
    int fd;
    const char *mark; /* NULL for plain bytes */
    unsigned char pending[LINE_BYTES];
    size_t pending_size;
    uint32_t crc;
    bool failed;
    uint64_t room; /* bytes that files may still take */
    uint64_t files_left, bytes_left;
    bool overflowed;
    bool first_pass; /* takes only the files that matter most */
    char name[WIRE_NAME_MOST + 1];
} ArchiveWriter;

static void flush_line(ArchiveWriter *writer)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char line[WIRE_LINE_MOST], *end = line + sprintf(line, "%sdata ", writer->mark);
    for (size_t at = 0; at < writer->pending_size; at += 3) {
        size_t have = writer->pending_size - at;
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < have ? writer->pending[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *end++ = i <= have ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    *end++ = '\n';
    writer->failed |= !file_write_all(writer->fd, line, (size_t)(end - line));
    writer->pending_size = 0;
}

static void emit(ArchiveWriter *writer, const void *bytes, size_t size)
{
    if (!writer->mark) {
        writer->failed = writer->failed || !file_write_all(writer->fd, bytes, size);
        return;
    }
    for (const unsigned char *byte = bytes; size-- && !writer->failed; byte++) {
        writer->pending[writer->pending_size++] = *byte;
        if (writer->pending_size == LINE_BYTES)
            flush_line(writer);
    }
}

static void add(ArchiveWriter *writer, const void *bytes, size_t size)
{
    writer->crc = wire_crc(writer->crc, bytes, size);
    emit(writer, bytes, size);
}

static void begin_entry(ArchiveWriter *writer, EntryKind kind, unsigned mode, uint64_t size, const char *name)
{
    char header[ENTRY_COST];
    add(writer, header,
        (size_t)sprintf(header, "%c %u %" PRIu64 " %zu\n", kind, mode & 0777, size, strlen(name)));
    add(writer, name, strlen(name));
}

static void end_entry(ArchiveWriter *writer)
{
    char checksum[9];
    emit(writer, checksum, (size_t)sprintf(checksum, "%08" PRIx32, writer->crc));
}

static void add_text(ArchiveWriter *writer, EntryKind kind, const char *name, const char *text, size_t size)
{
    begin_entry(writer, kind, 0, size, name);
    add(writer, text, size);
    end_entry(writer);
}

static void add_file(ArchiveWriter *writer, EntryKind kind, const char *name, int fd,
                     const struct stat *status)
{
    static char chunk[1 << 16];
    begin_entry(writer, kind, status->st_mode, (uint64_t)status->st_size, name);
    for (off_t at = 0, left; (left = status->st_size - at) > 0 && !writer->failed;) {
        ssize_t n = pread(fd, chunk, left < (off_t)sizeof chunk ? (size_t)left : sizeof chunk, at);
        writer->failed = n <= 0;
        add(writer, chunk, n > 0 ? (size_t)n : 0);
        at += n;
    }
    end_entry(writer);
}

static bool take_room(ArchiveWriter *writer, uint64_t size)
{
    uint64_t cost = size + strlen(writer->name) + ENTRY_COST;
    writer->overflowed |= cost > writer->room;
    if (cost > writer->room)
        return false;
    writer->room -= cost;
    return true;
}

static void add_directory(ArchiveWriter *writer, int fd, int depth);

/* Adds ENTRY of the directory PARENT. Its path in the archive is writer->name. Links and devices are
 * skipped. */
static void add_entry(ArchiveWriter *writer, int parent, const char *entry, int depth)
{
    struct stat status;
    if (fstatat(parent, entry, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return;
    bool first = writer->sources->first && fnmatch(writer->sources->first, writer->name, FNM_PATHNAME) == 0;
    if (S_ISREG(status.st_mode) && first != writer->first_pass)
        return;
    int fd = depth < DEEPEST ? openat(parent, entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (fd >= 0 && S_ISDIR(status.st_mode)) {
        if (!writer->first_pass && take_room(writer, 0))
            add_text(writer, ENTRY_DIRECTORY, writer->name, "", 0);
        add_directory(writer, fd, depth + 1);
        return;
    }
    if (fd >= 0 && take_room(writer, (uint64_t)status.st_size)) {
        add_file(writer, ENTRY_FILE, writer->name, fd, &status);
    } else if (S_ISREG(status.st_mode) || !writer->first_pass) {
        writer->files_left++;
        writer->bytes_left += (uint64_t)status.st_size;
    }
    if (fd >= 0)
        close(fd);
}

/* Closes FD. */
static void add_directory(ArchiveWriter *writer, int fd, int depth)
{
    DIR *directory = fdopendir(fd);
    size_t length = strlen(writer->name);
    for (const struct dirent *entry; directory && !writer->failed && (entry = readdir(directory));) {
        const char *name = entry->d_name;
        if (!strcmp(name, ".") || !strcmp(name, ".."))
            continue;
        size_t room = sizeof writer->name - length;
        if ((size_t)snprintf(writer->name + length, room, "%s%s", length ? "/" : "", name) >= room)
            writer->files_left += !writer->first_pass;
        else
            add_entry(writer, fd, name, depth);
    }
    writer->name[length] = '\0';
    if (directory)
        closedir(directory);
}

static void add_results(ArchiveWriter *writer)
{
    for (int pass = 0; pass < 2; pass++) {
        writer->first_pass = pass == 0;
        add_directory(writer, open(writer->sources->results, O_RDONLY | O_DIRECTORY), 0);
    }
}

static bool pack(ArchiveWriter *writer, uint64_t output_room, bool may_wait)
{
    const ArchiveSources *sources = writer->sources;
    struct stat output;
    bool spooled = sources->output >= 0 && fstat(sources->output, &output) == 0;
    bool fits = spooled && (uint64_t)output.st_size <= output_room;
    add_text(writer, ENTRY_REPORT, "", sources->report, strlen(sources->report));
    if (fits)
        add_file(writer, ENTRY_OUTPUT, "", sources->output, &output);
    else
        add_text(writer, ENTRY_TAIL, "", sources->tail, sources->tail_size);
    add_results(writer);

    bool waiting = may_wait && ((spooled && !fits) || (writer->overflowed && !sources->kept));
    char end[128];
    add_text(writer, ENTRY_END, "", end,
             (size_t)sprintf(end, "%" PRIu64 " %" PRIu32 " %" PRIu64 " %" PRIu64 " %d",
                             sources->digest.length, sources->digest.crc, writer->files_left,
                             writer->bytes_left, waiting));
    return waiting;
}

bool archive_write_frame(const ArchiveSources *sources, const char *mark, bool may_wait)
{
    ArchiveWriter writer = {
        .sources = sources, .fd = STDOUT_FILENO, .mark = mark, .room = FRAME_FILES_MOST
    };
    dprintf(writer.fd, "%sbegin\n", mark);
    bool waiting = pack(&writer, FRAME_OUTPUT_MOST, may_wait);
    flush_line(&writer);
    return waiting;
}

bool archive_write_all(const ArchiveSources *sources, int fd)
{
    ArchiveWriter writer = { .sources = sources,
                             .fd = fd,
                             .room = sources->kept ? FRAME_FILES_MOST : UINT64_MAX };
    pack(&writer, UINT64_MAX, false);
    return !writer.failed;
}
