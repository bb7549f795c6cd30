#include "image/build/wheel.h"

#include "base/os/file.h"
#include "base/os/interrupt.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

enum { BLOCK = 65536, LARGEST_FILE_GIB = 8 };

static bool unpack_entry(struct archive *zip, const char *target, Error **err)
{
    auto_fd int fd = open(target, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    char block[BLOCK];
    guint64 total = 0;
    for (la_ssize_t size; (size = archive_read_data(zip, block, sizeof block)) != 0;) {
        if (size < 0)
            return error_set(err, "%s", archive_error_string(zip) ?: "it is damaged");
        if (interrupt_signal())
            return error_set(err, "interrupted");
        if ((total += (guint64)size) >> 30 >= LARGEST_FILE_GIB)
            return error_set(err, "one of its files is larger than %d GiB", LARGEST_FILE_GIB);
        if (fd < 0 || !file_write_all(fd, block, (size_t)size)) {
            error_errno(err, "cannot write %s", target);
            return error_hint(err, "set TMPDIR to a directory with 1 GB free");
        }
    }
    return true;
}

static bool unpack(struct archive *zip, const char *path, const char *const *names, const char *dir,
                   Error **err)
{
    archive_read_support_format_zip_seekable(zip);
    if (archive_read_open_filename(zip, path, BLOCK) != ARCHIVE_OK)
        return error_set(err, "it is not a wheel, or it is cut short");
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(zip, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN)
            return error_set(err, "it is damaged");
        g_autofree char *name = g_path_get_basename(archive_entry_pathname(entry) ?: ""),
                        *target = g_build_filename(dir, name, NULL);
        if (archive_entry_filetype(entry) == AE_IFREG && g_strv_contains(names, name) &&
            !unpack_entry(zip, target, err))
            return false;
    }
    return true;
}

bool wheel_unpack(const char *path, const char *const *names, const char *dir, Error **err)
{
    struct archive *zip = archive_read_new();
    bool unpacked = unpack(zip, path, names, dir, err);
    archive_read_free(zip);
    return unpacked || error_prefix(err, "cannot unpack %s", path);
}
