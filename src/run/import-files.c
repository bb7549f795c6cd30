#include "run/import-files.h"

#include "base/os/file.h"
#include "base/text.h"
#include "run/journal.h"
#include "run/unmasked.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { CHUNK = 65536, DEEPEST = 128 };

char *import_path(const char *path, guint number)
{
    const char *slash = strchr(path, '/'), *rest = slash ? slash + 1 : path;
    return g_strdup_printf("%.*s%u-%s", (int)(rest - path), path, number, rest);
}

static bool copy_file(const char *from, const char *to, Error **err)
{
    g_autofree char *dir = g_path_get_dirname(to), *chunk = g_malloc(CHUNK);
    auto_fd int in = file_make_dirs(dir, err) ? file_open_regular(from, O_RDONLY, err) : -1;
    auto_fd int out = in < 0 ? -1 : file_open_regular(to, O_WRONLY | O_CREAT | O_EXCL, err);
    if (out < 0)
        return false;
    ssize_t size;
    while ((size = read(in, chunk, CHUNK)) > 0 && file_write_all(out, chunk, (size_t)size))
        ;
    return size == 0 || error_errno(err, "cannot copy %s to %s", from, to);
}

/* NAME is relative to FROM. The files at the top are the journal and the reports, and are skipped, since the
 * new run has its own. */
static bool copy_folder(const char *from, const char *to, const char *name, guint number, int depth,
                        Error **err)
{
    g_autofree char *folder = g_build_filename(from, name, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return error_errno(err, "cannot read %s", folder);
    for (const char *entry; (entry = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(name, entry, NULL),
                        *path = g_build_filename(from, inner, NULL), *moved = import_path(inner, number),
                        *copy = g_build_filename(to, moved, NULL), *journal = journal_path(path);
        struct stat status;
        if (lstat(path, &status) != 0)
            return error_errno(err, "cannot read %s", path);
        /* A folder with a journal is skipped, because the new run may itself lie within FROM. */
        bool descend = S_ISDIR(status.st_mode) && depth < DEEPEST && !unmasked_is_marked(path) &&
                       !text_is(entry, "lost+found") && access(journal, F_OK) != 0;
        if (descend && !copy_folder(from, to, inner, number, depth + 1, err))
            return false;
        if (S_ISREG(status.st_mode) && depth && !unmasked_is_marker(path) && !copy_file(path, copy, err))
            return false;
    }
    return true;
}

bool import_files(const char *from, const char *to, guint number, Error **err)
{
    return copy_folder(from, to, "", number, 0, err) ||
           error_hint(err, "make the run readable, or make room, and import it into a new directory");
}
