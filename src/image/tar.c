#include "image/tar.h"

#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "image/mapped.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#define ZLIB_CONST
#include <zlib.h>

enum { MOST_ENTRIES = 100000, GZIP_WINDOW_BITS = 15 + 16 };

struct TarWriter {
    struct archive *archive;
    int fd;
    const char *name;
    GChecksum *sum, *gzip_sum;
    z_stream *gzip;
};

static bool deflate_out(TarWriter *tar, const void *bytes, size_t size, int flush)
{
    unsigned char chunk[65536];
    tar->gzip->next_in = bytes;
    tar->gzip->avail_in = (uInt)size;
    do {
        tar->gzip->next_out = chunk;
        tar->gzip->avail_out = sizeof chunk;
        deflate(tar->gzip, flush);
        size_t made = sizeof chunk - tar->gzip->avail_out;
        g_checksum_update(tar->gzip_sum, chunk, (gssize)made);
        if (!file_write_all(tar->fd, chunk, made))
            return false;
    } while (tar->gzip->avail_out == 0);
    return true;
}

static la_ssize_t on_output(struct archive *archive, void *data, const void *bytes, size_t size)
{
    TarWriter *tar = data;
    size = MIN(size, MIB); /* libarchive comes back with the rest */
    if (tar->sum)
        g_checksum_update(tar->sum, bytes, (gssize)size);
    if (interrupt_signal())
        archive_set_error(archive, EINTR, "interrupted");
    else if (tar->gzip ? deflate_out(tar, bytes, size, Z_NO_FLUSH) : file_write_all(tar->fd, bytes, size))
        return (la_ssize_t)size;
    else
        archive_set_error(archive, errno, "%s", g_strerror(errno));
    return -1;
}

TarWriter *tar_writer_new(int fd, const char *name, TarFlags flags)
{
    TarWriter *tar = g_new0(TarWriter, 1);
    *tar = (TarWriter){ archive_write_new(), fd, name };
    if (flags & TAR_HASHED)
        tar->sum = g_checksum_new(G_CHECKSUM_SHA256);
    if (flags & TAR_GZIP) {
        tar->gzip_sum = g_checksum_new(G_CHECKSUM_SHA256);
        tar->gzip = g_new0(z_stream, 1);
        deflateInit2(tar->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, 8, Z_DEFAULT_STRATEGY);
    }
    archive_write_set_format_gnutar(tar->archive);
    archive_write_set_bytes_per_block(tar->archive, 0);
    archive_write_open(tar->archive, tar, NULL, on_output, NULL);
    return tar;
}

void tar_writer_free(TarWriter *tar)
{
    if (!tar)
        return;
    archive_write_free(tar->archive);
    if (tar->gzip)
        deflateEnd(tar->gzip);
    g_free(tar->gzip);
    g_checksum_free(tar->sum);
    g_checksum_free(tar->gzip_sum);
    g_free(tar);
}

static bool write_failed(TarWriter *tar, Error **err)
{
    return error_set(err, "cannot write %s: %s", tar->name, archive_error_string(tar->archive));
}

static bool add_header(TarWriter *tar, const char *path, int mode, size_t size, const char *link, Error **err)
{
    struct archive_entry *entry = archive_entry_new();
    mode_t type = link ? AE_IFLNK : g_str_has_suffix(path, "/") ? AE_IFDIR : AE_IFREG;
    archive_entry_set_pathname(entry, path);
    archive_entry_set_symlink(entry, link);
    archive_entry_set_mode(entry, type | (mode_t)mode);
    archive_entry_set_size(entry, (la_int64_t)size);
    bool written = archive_write_header(tar->archive, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    return written || write_failed(tar, err);
}

static bool add_data(TarWriter *tar, const void *bytes, size_t size, Error **err)
{
    return size == 0 || archive_write_data(tar->archive, bytes, size) == (la_ssize_t)size ||
           write_failed(tar, err);
}

bool tar_add(TarWriter *tar, const char *path, int mode, const void *bytes, size_t size, Error **err)
{
    return add_header(tar, path, mode, size, NULL, err) && add_data(tar, bytes, size, err);
}

bool tar_add_link(TarWriter *tar, const char *path, const char *target, Error **err)
{
    return add_header(tar, path, 0777, 0, target, err);
}

bool tar_add_mapped(TarWriter *tar, const char *path, int mode, GBytes *file, Error **err)
{
    size_t size;
    const char *data = g_bytes_get_data(file, &size);
    if (!add_header(tar, path, mode, size, NULL, err))
        return false;
    for (size_t at = 0; at < size; at += MIB) {
        if (!add_data(tar, data + at, MIN(MIB, size - at), err))
            return false;
        mapped_release(data + at, MIN(MIB, size - at));
    }
    return true;
}

bool tar_finish(TarWriter *tar, Error **err)
{
    if (archive_write_close(tar->archive) != ARCHIVE_OK)
        return write_failed(tar, err);
    return !tar->gzip || deflate_out(tar, NULL, 0, Z_FINISH) ||
           error_errno(err, "cannot write %s", tar->name);
}

char *tar_digest(TarWriter *tar)
{
    return g_strconcat("sha256:", g_checksum_get_string(tar->sum), NULL);
}

char *tar_written_digest(TarWriter *tar)
{
    return g_strconcat("sha256:", g_checksum_get_string(tar->gzip_sum ?: tar->sum), NULL);
}

static bool list_entries(struct archive *archive, GBytes *bytes, GHashTable *files, Error **err)
{
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    archive_read_support_format_tar(archive);
    if (size == 0 || archive_read_open_memory(archive, data, size) != ARCHIVE_OK)
        return error_set(err, "it is not an uncompressed tar file");
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN)
            return error_set(err, "it is cut short or damaged");
        const char *path = archive_entry_pathname(entry);
        if (!path || archive_entry_filetype(entry) != AE_IFREG)
            continue;
        size_t start = (size_t)archive_filter_bytes(archive, 0), length = (size_t)archive_entry_size(entry);
        if (start > size || length > size - start)
            return error_set(err, "it is cut short");
        g_hash_table_insert(files, g_strdup(g_str_has_prefix(path, "./") ? path + 2 : path),
                            g_bytes_new_from_bytes(bytes, start, length));
        if (g_hash_table_size(files) > MOST_ENTRIES)
            return error_set(err, "it holds more than %d files", MOST_ENTRIES);
    }
    return true;
}

GHashTable *tar_list(GBytes *bytes, Error **err)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    struct archive *archive = archive_read_new();
    bool listed = list_entries(archive, bytes, files, err);
    archive_read_free(archive);
    return listed ? g_steal_pointer(&files) : NULL;
}
