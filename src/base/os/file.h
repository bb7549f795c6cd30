/* Files, with limits on what is read and errors that name the path. Returned strings are the caller's. */
#pragma once

#include "base/error.h"
#include "base/os/write-all.h"

#include <unistd.h>

#define MIB ((size_t)1 << 20)

/* The bytes of PATH with a NUL after them, refused past LIMIT. SIZE may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size, Error **err);

/* The stripped content of a small file, as in /sys or /proc, or NULL. */
char *file_value(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Opens a file that a workload made. Returns -1 if it is not a regular file, since the workload may have left
 * a link or a FIFO in its place. */
int file_open_regular(const char *path, int flags, Error **err);

/* The last LINES lines of PATH, printable and of bounded length; empty if it cannot be read. */
char *file_tail(const char *path, int lines);

bool file_write(const char *path, const char *text, int mode, Error **err);

/* Replaces PATH whole or not at all, and returns once that is on disk. */
bool file_replace(const char *path, const char *text, Error **err);

/* Waits until a file's content, or a directory's entries, are on disk. */
bool file_sync(const char *path, Error **err);

bool file_make_dirs(const char *path, Error **err);

/* Removes PATH and all beneath it, following no link. An absent PATH is fine. */
bool file_remove_tree(const char *path, Error **err);

/* PATH made absolute against BASE (NULL: the current directory), without "." and doubled slashes. */
char *file_absolute(const char *base, const char *path);

/* The path of one of seatrial's own programs, which lie beside the running one. */
char *file_own_program(const char *name, Error **err);

/* auto_fd int fd = open(...); closes it at the end of the scope. */
#define auto_fd __attribute__((cleanup(fd_close)))

static inline void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
