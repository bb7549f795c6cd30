#include "shim/net/archive-writer.h"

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
    const Cargo *cargo;
    int fd;
    const char *mark; /* NULL for plain bytes */
    unsigned char pending[LINE_BYTES];
    size_t pending_size;
    uint32_t crc;
    bool failed;
    uint64_t room; /* for files */
    uint64_t files_left, bytes_left;
    bool overflowed;
    bool first_pass; /* takes only the files that matter most */
    char name[WIRE_NAME_MOST + 1];
} ArchiveWriter;

bool write_fully(int fd, const void *bytes, size_t size)
{
    for (const char *next = bytes; size;) {
        ssize_t n = write(fd, next, size);
        if (n < 0 && errno != EINTR)
            return false;
        next += n > 0 ? n : 0;
        size -= n > 0 ? (size_t)n : 0;
    }
    return true;
}

static void flush_line(ArchiveWriter *packer)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char line[WIRE_LINE_MOST], *end = line + sprintf(line, "%sdata ", packer->mark);
    for (size_t at = 0; at < packer->pending_size; at += 3) {
        size_t have = packer->pending_size - at;
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < have ? packer->pending[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *end++ = i <= have ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    *end++ = '\n';
    packer->failed |= !write_fully(packer->fd, line, (size_t)(end - line));
    packer->pending_size = 0;
}

static void emit(ArchiveWriter *packer, const void *bytes, size_t size)
{
    if (!packer->mark) {
        packer->failed = packer->failed || !write_fully(packer->fd, bytes, size);
        return;
    }
    for (const unsigned char *byte = bytes; size-- && !packer->failed; byte++) {
        packer->pending[packer->pending_size++] = *byte;
        if (packer->pending_size == LINE_BYTES)
            flush_line(packer);
    }
}

static void add(ArchiveWriter *packer, const void *bytes, size_t size)
{
    packer->crc = wire_crc(packer->crc, bytes, size);
    emit(packer, bytes, size);
}

static void begin_entry(ArchiveWriter *packer, EntryKind kind, unsigned mode, uint64_t size, const char *name)
{
    char header[ENTRY_COST];
    add(packer, header,
        (size_t)sprintf(header, "%c %u %" PRIu64 " %zu\n", kind, mode & 0777, size, strlen(name)));
    add(packer, name, strlen(name));
}

static void end_entry(ArchiveWriter *packer)
{
    char checksum[9];
    emit(packer, checksum, (size_t)sprintf(checksum, "%08" PRIx32, packer->crc));
}

static void add_text(ArchiveWriter *packer, EntryKind kind, const char *name, const char *text, size_t size)
{
    begin_entry(packer, kind, 0, size, name);
    add(packer, text, size);
    end_entry(packer);
}

static void add_file(ArchiveWriter *packer, EntryKind kind, const char *name, int fd,
                     const struct stat *status)
{
    static char chunk[1 << 16];
    begin_entry(packer, kind, status->st_mode, (uint64_t)status->st_size, name);
    for (off_t at = 0, left; (left = status->st_size - at) > 0 && !packer->failed;) {
        ssize_t n = pread(fd, chunk, left < (off_t)sizeof chunk ? (size_t)left : sizeof chunk, at);
        packer->failed = n <= 0;
        add(packer, chunk, n > 0 ? (size_t)n : 0);
        at += n;
    }
    end_entry(packer);
}

static bool take_room(ArchiveWriter *packer, uint64_t size)
{
    uint64_t cost = size + strlen(packer->name) + ENTRY_COST;
    packer->overflowed |= cost > packer->room;
    if (cost > packer->room)
        return false;
    packer->room -= cost;
    return true;
}

static void add_directory(ArchiveWriter *packer, int fd, int depth);

/* ENTRY of the directory PARENT, whose path in the archive is in NAME. Links and devices are no results. */
static void add_entry(ArchiveWriter *packer, int parent, const char *entry, int depth)
{
    struct stat status;
    if (fstatat(parent, entry, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return;
    bool first = packer->cargo->first && fnmatch(packer->cargo->first, packer->name, FNM_PATHNAME) == 0;
    if (S_ISREG(status.st_mode) && first != packer->first_pass)
        return;
    int fd = depth < DEEPEST ? openat(parent, entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (fd >= 0 && S_ISDIR(status.st_mode)) {
        if (!packer->first_pass && take_room(packer, 0))
            add_text(packer, ENTRY_DIRECTORY, packer->name, "", 0);
        add_directory(packer, fd, depth + 1);
        return;
    }
    if (fd >= 0 && take_room(packer, (uint64_t)status.st_size)) {
        add_file(packer, ENTRY_FILE, packer->name, fd, &status);
    } else if (S_ISREG(status.st_mode) || !packer->first_pass) {
        packer->files_left++;
        packer->bytes_left += (uint64_t)status.st_size;
    }
    if (fd >= 0)
        close(fd);
}

/* Closes FD. */
static void add_directory(ArchiveWriter *packer, int fd, int depth)
{
    DIR *directory = fdopendir(fd);
    size_t length = strlen(packer->name);
    for (const struct dirent *entry; directory && !packer->failed && (entry = readdir(directory));) {
        const char *name = entry->d_name;
        if (!strcmp(name, ".") || !strcmp(name, ".."))
            continue;
        size_t room = sizeof packer->name - length;
        if ((size_t)snprintf(packer->name + length, room, "%s%s", length ? "/" : "", name) >= room)
            packer->files_left += !packer->first_pass;
        else
            add_entry(packer, fd, name, depth);
    }
    packer->name[length] = '\0';
    if (directory)
        closedir(directory);
}

static void add_results(ArchiveWriter *packer)
{
    for (int pass = 0; pass < 2; pass++) {
        packer->first_pass = pass == 0;
        add_directory(packer, open(packer->cargo->results, O_RDONLY | O_DIRECTORY), 0);
    }
}

static bool pack(ArchiveWriter *packer, uint64_t output_room, bool may_wait)
{
    const Cargo *cargo = packer->cargo;
    struct stat output;
    bool spooled = cargo->output >= 0 && fstat(cargo->output, &output) == 0;
    bool fits = spooled && (uint64_t)output.st_size <= output_room;
    add_text(packer, ENTRY_REPORT, "", cargo->report, strlen(cargo->report));
    if (fits)
        add_file(packer, ENTRY_OUTPUT, "", cargo->output, &output);
    else
        add_text(packer, ENTRY_TAIL, "", cargo->tail, cargo->tail_size);
    add_results(packer);

    bool waiting = may_wait && ((spooled && !fits) || (packer->overflowed && !cargo->kept));
    char end[128];
    add_text(packer, ENTRY_END, "", end,
             (size_t)sprintf(end, "%" PRIu64 " %" PRIu32 " %" PRIu64 " %" PRIu64 " %d", cargo->digest.length,
                             cargo->digest.crc, packer->files_left, packer->bytes_left, waiting));
    return waiting;
}

bool pack_frame(const Cargo *cargo, const char *mark, bool may_wait)
{
    ArchiveWriter packer = { .cargo = cargo, .fd = STDOUT_FILENO, .mark = mark, .room = FRAME_FILES_MOST };
    dprintf(packer.fd, "%sbegin\n", mark);
    bool waiting = pack(&packer, FRAME_OUTPUT_MOST, may_wait);
    flush_line(&packer);
    return waiting;
}

bool pack_all(const Cargo *cargo, int fd)
{
    ArchiveWriter packer = { .cargo = cargo, .fd = fd, .room = cargo->kept ? FRAME_FILES_MOST : UINT64_MAX };
    pack(&packer, UINT64_MAX, false);
    return !packer.failed;
}
