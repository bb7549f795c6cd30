#include "base/os/file.h"

#include "base/quantity.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

enum { TAIL_BYTES = 8192, TAIL_LINE_WIDTH = 240 };

char *file_read(const char *path, size_t limit, size_t *size, Error **err)
{
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct stat about;
    bool too_large =
        fd >= 0 && fstat(fd, &about) == 0 && S_ISREG(about.st_mode) && (size_t)about.st_size > limit;
    char chunk[16384];
    ssize_t n = -1;
    while (fd >= 0 && !too_large && (n = read(fd, chunk, sizeof chunk)) > 0)
        too_large = g_string_append_len(bytes, chunk, n)->len > limit;
    if (too_large) {
        error_set(err, "%s: larger than the limit of %s", path, bytes_rounded((double)limit).text);
        error_hint(err, "check that this is the right file");
        return NULL;
    }
    if (n < 0) {
        error_errno(err, "cannot read %s", path);
        return NULL;
    }
    if (size)
        *size = bytes->len;
    return g_string_free(g_steal_pointer(&bytes), FALSE);
}

char *file_value(const char *format, ...)
{
    g_autofree char *path = FORMAT_ARGUMENTS(format);
    char *text = file_read(path, 16 * MIB, NULL, NULL);
    return text ? g_strstrip(text) : NULL;
}

int file_open_regular(const char *path, int flags, Error **err)
{
    struct stat about;
    int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd >= 0 && fstat(fd, &about) == 0 && S_ISREG(about.st_mode))
        return fd;
    if (fd >= 0 || errno == ELOOP)
        error_set(err, "%s is not a regular file", path);
    else
        error_errno(err, "cannot open %s", path);
    fd_close(&fd);
    return -1;
}

char *file_tail(const char *path, int lines)
{
    auto_fd int fd = file_open_regular(path, O_RDONLY, NULL);
    char bytes[TAIL_BYTES];
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    ssize_t n = size <= 0 ? 0 : pread(fd, bytes, sizeof bytes, MAX(0, size - TAIL_BYTES));
    g_autofree char *text = text_printable(bytes, (size_t)MAX(n, 0));
    g_auto(GStrv) all = g_strsplit(g_strchomp(text), "\n", -1);
    int count = (int)g_strv_length(all);
    GString *tail = g_string_new(NULL);
    for (int i = MAX(0, count - lines); i < count; i++) {
        g_autofree char *line = text_excerpt(all[i], TAIL_LINE_WIDTH);
        g_string_append_printf(tail, "%s%s", tail->len ? "\n" : "", line);
    }
    return g_string_free(tail, FALSE);
}

bool file_write(const char *path, const char *text, int mode, Error **err)
{
    auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    return (fd >= 0 && file_write_all(fd, text, strlen(text))) || error_errno(err, "cannot write %s", path);
}

bool file_sync(const char *path, Error **err)
{
    auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    /* Some file systems cannot sync a directory. */
    return (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL)) || error_errno(err, "cannot write %s", path);
}

bool file_replace(const char *path, const char *text, Error **err)
{
    g_autofree char *partial = g_strconcat(path, ".partial", NULL), *dir = g_path_get_dirname(path);
    if (file_write(partial, text, 0666, err) && file_sync(partial, err) &&
        (rename(partial, path) == 0 || error_errno(err, "cannot write %s", path)))
        return file_sync(dir, err);
    unlink(partial);
    return false;
}

bool file_make_dirs(const char *path, Error **err)
{
    return g_mkdir_with_parents(path, 0777) == 0 || error_errno(err, "cannot create %s", path);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *about, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *walk)
{
    /* Another process may have removed it first, as a shim does with its report. */
    return remove(path) != 0 && errno != ENOENT ? -1 : 0;
}

bool file_remove_tree(const char *path, Error **err)
{
    return nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 || errno == ENOENT ||
           error_errno(err, "cannot remove %s", path);
}

char *file_absolute(const char *base, const char *path)
{
    g_autofree char *here = g_path_is_absolute(path) ? g_strdup("")
                            : base                   ? g_strdup(base)
                                                     : g_get_current_dir();
    g_autofree char *joined = g_strconcat(here, "/", path, NULL);
    g_auto(GStrv) parts = g_strsplit(joined, "/", -1);
    GString *out = g_string_new(NULL);
    for (char **part = parts; *part; part++)
        if (**part && !text_is(*part, "."))
            g_string_append_printf(out, "/%s", *part);
    return g_string_free(g_string_append(out, out->len ? "" : "/"), FALSE);
}

char *file_own_program(const char *name, Error **err)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *dir = g_path_get_dirname(self ? self : ".");
    g_autofree char *path = g_build_filename(dir, name, NULL);
    if (access(path, X_OK) == 0)
        return g_steal_pointer(&path);
    error_errno(err, "cannot run %s", path);
    error_hint(err, "keep seatrial, seatrial-shim and seatrial-workload in one directory");
    return NULL;
}
