#include "run/digest-file.h"

#include "base/os/file.h"
#include "history/digest.h"
#include "run/bundle.h"
#include "run/run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

/* How each file starts, up to its stamp. */
#define OPENING "{\"format\":%d,\"stamp\":\""
#define LARGEST_DIGEST (256 * MIB)
enum { SMALLEST_JOURNAL = 128 * 1024, CHUNK = 128 * 1024 };

/* Appends the size and checksum of the file PATH, and frees PATH. A file's time would not survive a copy. */
static void append_stamp(GString *stamp, char *path)
{
    auto_fd int fd = file_open_regular(path, O_RDONLY, NULL);
    g_autofree guchar *chunk = g_malloc(CHUNK);
    uLong sum = 0;
    size_t size = 0;
    for (ssize_t n; fd >= 0 && (n = read(fd, chunk, CHUNK)) > 0; size += (size_t)n)
        sum = crc32(sum, chunk, (uInt)n);
    g_string_append_printf(stamp, "%zu:%08lx;", size, sum);
    g_free(path);
}

/* Returns the text that a valid digest file of DIR starts with. If DIR is NULL, it stops before the stamp.
 * The caller frees it. */
static char *stamped_opening(const char *dir)
{
    GString *opening = g_string_new(NULL);
    g_string_printf(opening, OPENING, DIGEST_FORMAT);
    if (dir) {
        append_stamp(opening, journal_path(dir));
        append_stamp(opening, run_suite_path(dir));
    }
    return g_string_free(opening, FALSE);
}

char *run_digest_text(const Result *result, const char *dir)
{
    g_autofree char *journal = journal_path(dir);
    struct stat about;
    if (!result->record->ended || stat(journal, &about) != 0 || about.st_size < SMALLEST_JOURNAL)
        return NULL;
    json_auto_t *digest = digest_of_result(result);
    g_autofree char *opening = stamped_opening(dir), *text = json_dumps(digest, JSON_COMPACT);
    return text ? g_strconcat(opening, "\",", text + 1, "\n", NULL) : NULL;
}

/* A zip's digest was written with the zip and cannot be stale, so its stamp is not checked. */
char *run_read_digest(const char *path)
{
    bool zip = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autofree char *file = g_build_filename(path, DIGEST_FILE, NULL),
                    *text = zip ? bundle_read_file(path, DIGEST_FILE, LARGEST_DIGEST)
                            : g_file_test(file, G_FILE_TEST_IS_REGULAR)
                                ? file_read(file, LARGEST_DIGEST, NULL, NULL)
                                : NULL,
                    *opening = text ? stamped_opening(zip ? NULL : path) : NULL;
    if (!text || !g_str_has_prefix(text, opening) || strchr(g_strchomp(text), '\n'))
        return NULL;
    return g_steal_pointer(&text);
}
