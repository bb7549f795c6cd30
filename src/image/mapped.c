#include "image/mapped.h"

#include "base/os/file.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>

GBytes *mapped_fd(int fd, const char *name, Error **err)
{
    struct stat about;
    if (fd < 0 || fstat(fd, &about) != 0) {
        error_errno(err, "cannot read %s", name);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file =
        S_ISREG(about.st_mode) ? g_mapped_file_new_from_fd(fd, FALSE, &cause) : NULL;
    if (!file)
        error_set(err, "cannot read %s: %s", name, cause ? cause->message : "not a regular file");
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

GBytes *mapped_file(const char *path, Error **err)
{
    auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return mapped_fd(fd, path, err);
}

void mapped_release(const void *data, size_t size)
{
    size_t into_page = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    if (size > 0)
        madvise((char *)data - into_page, into_page + size, MADV_DONTNEED);
}
