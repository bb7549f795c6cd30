#include "run/bundle.h"

#include "base/os/file.h"
#include "base/pool.h"
#include "base/text.h"
#include "model/snapshots.h"
#include "run/journal.h"
#include "run/unmasked.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>

#define SUMS "SHA256SUMS"
#define LARGEST_KEPT (2048 * MIB) /* the size limit for each unpacked file */
enum { CHUNK = 65536, DEEPEST = 128, MOST_FILES = 5000000 };

typedef struct archive ZipReader, ZipWriter;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZipReader, archive_read_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZipWriter, archive_write_free)

typedef struct {
    ZipWriter *zip;
    const char *dir, *folder;
    const Embedded *fresh;
    struct stat output;
    GString *sums;
    GPtrArray *left_out;
} Packer;

static bool zip_failed(struct archive *zip, const char *doing, Error **err)
{
    return error_set(err, "%s: %s", doing, archive_error_string(zip) ?: "it is cut short");
}

/* As sha256sum writes it. */
static char *sum_line(GChecksum *sum, const char *name)
{
    GString *line = g_string_new(strpbrk(name, "\\\n\r") ? "\\" : "");
    g_string_append_printf(line, "%s  ", g_checksum_get_string(sum));
    for (const char *c = name; *c; c++)
        g_string_append_len(line,
                            *c == '\n'   ? "\\n"
                            : *c == '\r' ? "\\r"
                            : *c == '\\' ? "\\\\"
                                         : c,
                            strchr("\\\n\r", *c) ? 2 : 1);
    return g_string_free(line, FALSE);
}

/* Adds a file, whose content is read from FD, or is TEXT if FD is -1. A log that is still growing is cut at
 * the size in ABOUT. */
static bool add_entry(Packer *packer, const char *name, const struct stat *about, int fd, const char *text,
                      Error **err)
{
    g_autofree char *path = g_build_filename(packer->folder, name, NULL);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | (about->st_mode & S_IXUSR ? 0755 : 0644));
    archive_entry_set_size(entry, about->st_size);
    archive_entry_set_mtime(entry, about->st_mtime, 0);
    bool begun = archive_write_header(packer->zip, entry) >= ARCHIVE_WARN;
    archive_entry_free(entry);
    char chunk[CHUNK];
    for (off_t left = about->st_size; begun && left > 0;) {
        ssize_t n = fd < 0 ? MIN(left, CHUNK) : read(fd, chunk, (size_t)MIN(left, CHUNK));
        const char *bytes = fd < 0 ? text + (about->st_size - left) : chunk;
        if (n <= 0)
            return error_set(err, "cannot read all of %s/%s", packer->dir, name);
        g_checksum_update(sum, (const guchar *)bytes, n);
        begun = archive_write_data(packer->zip, bytes, (size_t)n) == n;
        left -= n;
    }
    g_autofree char *line = sum_line(sum, name);
    g_string_append_printf(packer->sums, "%s\n", line);
    return begun || zip_failed(packer->zip, "cannot write the zip", err);
}

/* Links are left out, since a workload could point one at any file. */
static bool add_tree(Packer *packer, const char *name, int depth, Error **err)
{
    g_autofree char *path = g_build_filename(packer->dir, name, NULL);
    struct stat about;
    if ((depth ? lstat : stat)(path, &about) != 0 || text_is(name, SUMS) || text_is(name, DIGEST_FILE) ||
        unmasked_is_marker(name) || embedded_find(packer->fresh, name) ||
        (about.st_dev == packer->output.st_dev && about.st_ino == packer->output.st_ino))
        return true;
    if (S_ISREG(about.st_mode)) {
        auto_fd int fd = file_open_regular(path, O_RDONLY, err);
        return fd >= 0 && add_entry(packer, name, &about, fd, NULL, err);
    }
    if (!S_ISDIR(about.st_mode))
        return true;
    if (depth && unmasked_is_marked(path)) {
        words_add(packer->left_out, name, NULL);
        return true;
    }
    if (depth > DEEPEST)
        return error_set(err, "%s is more than %d folders deep", path, DEEPEST);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) names = words_new();
    if (!listing)
        return error_errno(err, "cannot list %s", path);
    for (const char *each; (each = g_dir_read_name(listing));)
        g_ptr_array_add(names, g_build_filename(name, each, NULL));
    g_ptr_array_sort(names, compare_texts);
    EACH(const char, each, names)
        if (!add_tree(packer, each, depth + 1, err))
            return false;
    return true;
}

bool bundle_write(const char *dir, const Embedded *fresh, int fd, GPtrArray *left_out, Error **err)
{
    g_autoptr(ZipWriter) zip = archive_write_new();
    g_autoptr(GString) sums = g_string_new(NULL);
    g_autofree char *folder = g_path_get_basename(dir), *journal = journal_path(dir);
    Packer packer = { zip,   dir,          text_is(folder, "..") || text_is(folder, "/") ? "run" : folder,
                      fresh, .sums = sums, .left_out = left_out };
    struct stat about = { 0 };
    fstat(fd, &packer.output);
    stat(journal, &about);
    archive_write_set_format_zip(zip);
    archive_write_set_bytes_in_last_block(zip, 1);
    if (archive_write_open_fd(zip, fd) != ARCHIVE_OK)
        return zip_failed(zip, "cannot write the zip", err);
    for (const Embedded *file = fresh; file->name; file++) {
        about.st_size = (off_t)file->size;
        if (!add_entry(&packer, file->name, &about, -1, file->data, err))
            return false;
    }
    if (!add_tree(&packer, "", 0, err))
        return false;
    g_autofree char *text = g_strdup(sums->str);
    about.st_size = (off_t)sums->len;
    return add_entry(&packer, SUMS, &about, -1, text, err) &&
           (archive_write_close(zip) == ARCHIVE_OK || zip_failed(zip, "cannot write the zip", err));
}

/* Only these names are ever written, so no path in a zip can lead out of the directory. */
static bool is_needed(const char *name)
{
    return text_is(name, "journal.jsonl") || text_is(name, "suite.json") || text_is(name, SUMS) ||
           (g_str_has_prefix(name, SNAPSHOTS_DIR "/") &&
            g_regex_match_simple("^" SNAPSHOTS_DIR "/[\\w.-]+-[0-9]+/" SNAPSHOT_LOG "\\z", name, G_REGEX_RAW,
                                 0));
}

/* These names come from the zip's own journal and cannot be trusted, so one that contains ".." is skipped. */
static bool is_wanted(const char *name, GHashTable *wanted)
{
    return g_hash_table_contains(wanted, name) && !g_str_has_prefix(name, "../") && !strstr(name, "/../");
}

/* Adds the entry's checksum line to FOUND and, if KEPT, unpacks the entry into DIR. */
static bool read_entry(ZipReader *zip, const char *name, bool kept, const char *dir, GHashTable *found,
                       Error **err)
{
    g_autofree char *path = g_build_filename(dir, name, NULL), *parent = g_path_get_dirname(path);
    if (kept && !file_make_dirs(parent, err))
        return false;
    auto_fd int fd = kept ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    char chunk[CHUNK];
    size_t total = 0;
    for (la_ssize_t n; (n = archive_read_data(zip, chunk, sizeof chunk));) {
        if (n < 0)
            return zip_failed(zip, name, err);
        if (kept && (total += (size_t)n) > LARGEST_KEPT)
            return error_set(err, "%s is larger than 2 GiB", name);
        if (kept && (fd < 0 || !file_write_all(fd, chunk, (size_t)n)))
            return error_errno(err, "cannot unpack %s into %s", name, dir);
        g_checksum_update(sum, (const guchar *)chunk, n);
    }
    if (!text_is(name, SUMS))
        g_hash_table_add(found, sum_line(sum, name));
    return g_hash_table_size(found) < MOST_FILES || error_set(err, "it has more than %d files", MOST_FILES);
}

static bool check_sums(const char *dir, GHashTable *found, Error **err)
{
    g_autofree char *path = g_build_filename(dir, SUMS, NULL),
                    *text = file_read(path, LARGEST_KEPT, NULL, NULL);
    if (!text)
        return error_set(err, "it has no " SUMS);
    const char *wrong = NULL;
    for (char *rest = text, *line; !wrong && (line = strsep(&rest, "\n"));)
        if (*line && !g_hash_table_remove(found, line))
            wrong = line;
    GHashTableIter each;
    g_hash_table_iter_init(&each, found);
    bool unlisted = !wrong && g_hash_table_iter_next(&each, (void **)&wrong, NULL);
    return !wrong ||
           error_set(err, unlisted ? "%s has no checksum" : "%s is missing, or does not match its checksum",
                     strstr(wrong, "  ") ? strstr(wrong, "  ") + 2 : SUMS);
}

/* Returns NULL if PATH is not a complete zip file. */
static ZipReader *open_zip(const char *path)
{
    g_autoptr(ZipReader) zip = archive_read_new();
    archive_read_support_format_zip_seekable(zip);
    return archive_read_open_filename(zip, path, CHUNK) == ARCHIVE_OK ? g_steal_pointer(&zip) : NULL;
}

/* Returns the entry's path within the run's folder. */
static const char *entry_name(struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry) ?: archive_entry_pathname_utf8(entry) ?: "";
    return strchr(name, '/') ? strchr(name, '/') + 1 : name;
}

/* WANTED is NULL in the first pass, which reads and checks every file. */
static bool unpack(const char *path, const char *dir, GHashTable *wanted, Error **err)
{
    g_autoptr(ZipReader) zip = open_zip(path);
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!zip)
        return error_set(err, "it is neither a run's directory nor a whole zip file");
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(zip, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN)
            return zip_failed(zip, "it is damaged", err);
        const char *name = entry_name(entry);
        if (archive_entry_filetype(entry) == AE_IFREG && (!wanted || is_wanted(name, wanted)) &&
            !read_entry(zip, name, wanted || is_needed(name), dir, found, err))
            return false;
    }
    return wanted || check_sums(dir, found, err);
}

bool bundle_unpack(const char *path, const char *dir, Error **err)
{
    if (unpack(path, dir, NULL, err))
        return true;
    error_prefix(err, "%s", path);
    return error_hint(err, "give a run's directory, or a zip that `seatrial report DIR -f zip` has made");
}

bool bundle_unpack_more(const char *path, const char *dir, GHashTable *names, Error **err)
{
    return unpack(path, dir, names, err);
}

char *bundle_read_file(const char *path, const char *name, size_t limit)
{
    g_autoptr(ZipReader) zip = open_zip(path);
    struct archive_entry *entry;
    while (zip && archive_read_next_header(zip, &entry) == ARCHIVE_OK) {
        if (!text_is(entry_name(entry), name))
            continue;
        GString *text = g_string_new(NULL);
        char chunk[CHUNK];
        la_ssize_t n;
        while ((n = archive_read_data(zip, chunk, sizeof chunk)) > 0 && text->len <= limit)
            g_string_append_len(text, chunk, n);
        return g_string_free(text, n != 0);
    }
    return NULL;
}
