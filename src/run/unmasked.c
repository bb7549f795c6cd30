#include "run/unmasked.h"

#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define MARKER ".seatrial-unmasked"
#define MULTIPLIER 0x9e3779b1u
enum { BLOCK = 1 << 20, DEEPEST = 128, SIEVE_SHIFT = 22 };

/* A pass over the files of an attempt. */
typedef struct {
    Secrets *secrets;
    const char *salt;
    json_t *sought; /* the fingerprints still to be found, or NULL in a pass that masks */
    size_t longest;
    Error *trouble; /* the first error */
} Pass;

static char *marker_of(const char *dir)
{
    return g_strconcat(dir, MARKER, NULL);
}

bool unmasked_is_marked(const char *dir)
{
    g_autofree char *marker = marker_of(dir);
    return access(marker, F_OK) == 0;
}

bool unmasked_is_marker(const char *path)
{
    return g_str_has_suffix(path, MARKER);
}

static guint32 rolling_hash(const char *bytes, size_t length)
{
    guint32 hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash + (guchar)bytes[i]) * MULTIPLIER;
    return hash;
}

static char *salted_hash(const char *salt, const char *bytes, size_t length)
{
    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)salt, strlen(salt),
                                   (const guchar *)bytes, length);
}

/* The sieve is ten bits of a rolling hash: too few to give a secret away, and enough to search quickly. */
static json_t *fingerprint(const char *salt, const char *secret)
{
    size_t length = strlen(secret);
    g_autofree char *hash = salted_hash(salt, secret, length);
    return json_pack("{sI si ss}", "length", (json_int_t)length, "sieve",
                     rolling_hash(secret, length) >> SIEVE_SHIFT, "hash", hash);
}

bool unmasked_mark(const char *dir, const Secrets *secrets, Error **err)
{
    if (!secrets->len)
        return true;
    g_autofree char *marker = marker_of(dir), *salt = g_uuid_string_random();
    json_auto_t *content = json_pack("{ss s[]}", "salt", salt, "secrets");
    EACH(const char, secret, secrets)
        json_array_append_new(json_at(content, "secrets"), fingerprint(salt, secret));
    g_autofree char *text = json_format(content, STYLE_COMPACT);
    return file_write(marker, text, 0600, err) && file_sync(marker, err);
}

static size_t length_of(const json_t *print)
{
    return (size_t)CLAMP(json_integer_value(json_at(print, "length")), 1, BLOCK);
}

/* Returns the text in BYTES that has the fingerprint PRINT, or NULL. */
static char *find_by_fingerprint(const char *salt, const json_t *print, const char *bytes, size_t size)
{
    size_t length = length_of(print);
    if (size < length)
        return NULL;
    json_int_t sieve = json_integer_value(json_at(print, "sieve"));
    guint32 hash = rolling_hash(bytes, length - 1), weight = 1;
    for (size_t i = 0; i < length; i++)
        weight *= MULTIPLIER;
    for (const char *at = bytes; at + length <= bytes + size; hash -= (guchar)*at++ * weight) {
        hash = (hash + (guchar)at[length - 1]) * MULTIPLIER;
        /* A run of identical bytes is tried only once. */
        if (hash >> SIEVE_SHIFT != sieve || (at > bytes && memcmp(at - 1, at, length) == 0))
            continue;
        g_autofree char *salted = salted_hash(salt, at, length);
        if (text_is(salted, json_text_at(print, "hash")))
            return g_strndup(at, length);
    }
    return NULL;
}

static void seek(Pass *pass, const char *bytes, size_t size)
{
    for (size_t i = json_array_size(pass->sought); i-- > 0;) {
        g_autofree char *found =
            find_by_fingerprint(pass->salt, json_array_get(pass->sought, i), bytes, size);
        if (!found)
            continue;
        /* A secret that is JSON-escaped in a summary appears unescaped in messages that quote it. */
        g_autofree char *quoted = g_strdup_printf("\"%s\"", found);
        json_auto_t *plain = json_parse("", quoted, NULL);
        secrets_add(pass->secrets, found);
        secrets_add(pass->secrets, json_string_value(plain) ?: "");
        json_array_remove(pass->sought, i);
    }
}

/* Opens a file for masking. If it has another hard link, which may be outside the run, or if we cannot write
 * to it, it is first replaced by a copy. */
static int open_to_mask(const char *path, int original, const struct stat *about)
{
    int fd = about->st_nlink == 1 ? file_open_regular(path, O_WRONLY, NULL) : -1;
    if (fd >= 0)
        return fd;
    g_autofree char *copy = g_strconcat(path, ".XXXXXX", NULL), *block = g_malloc(BLOCK);
    fd = g_mkstemp_full(copy, O_WRONLY | O_CLOEXEC, (int)(about->st_mode & 0777));
    ssize_t n = -1;
    for (off_t at = 0; fd >= 0 && (n = pread(original, block, BLOCK, at)) > 0; at += n)
        if (!file_write_all(fd, block, (size_t)n))
            break;
    if (n == 0 && rename(copy, path) == 0)
        return fd;
    fd_close(&fd);
    unlink(copy);
    return -1;
}

/* Blocks overlap, so that no secret hides between two. Returns false with errno set. */
static bool visit_file(Pass *pass, const char *path, const struct stat *about)
{
    auto_fd int in = file_open_regular(path, O_RDONLY, NULL), out = -1;
    size_t room = (size_t)MIN(about->st_size, BLOCK) + pass->longest;
    g_autofree char *block = g_malloc(room);
    for (off_t start = 0; in >= 0 && start < about->st_size; start += BLOCK) {
        ssize_t n = pread(in, block, room, start);
        if (n < 0)
            return false;
        if (pass->sought)
            seek(pass, block, (size_t)n);
        else if (secrets_mask_bytes(pass->secrets, block, (size_t)n, BLOCK) &&
                 ((out < 0 && (out = open_to_mask(path, in, about)) < 0) ||
                  pwrite(out, block, (size_t)n, start) != n))
            return false;
    }
    return in >= 0 && (out < 0 || fsync(out) == 0);
}

static bool visit_name(Pass *pass, const char *dir, const char *name)
{
    g_autofree char *shown = g_strdup(name);
    if (pass->sought)
        seek(pass, name, strlen(name));
    if (pass->sought || !secrets_mask_bytes(pass->secrets, shown, strlen(name), strlen(name)))
        return true;
    g_autofree char *from = g_build_filename(dir, name, NULL), *to = g_build_filename(dir, shown, NULL);
    errno = EEXIST;
    return !g_file_test(to, G_FILE_TEST_EXISTS) && rename(from, to) == 0;
}

/* Symbolic links are not followed. The names at the top level are seatrial's own, and are not masked. */
static void visit_tree(Pass *pass, const char *dir, int depth)
{
    errno = ELOOP;
    g_autoptr(GDir) listing = depth > DEEPEST ? NULL : g_dir_open(dir, 0, NULL);
    g_autoptr(GPtrArray) names = words_new();
    if (!listing && errno != ENOENT && !pass->trouble)
        error_errno(&pass->trouble, "cannot list %s", dir);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        words_add(names, name, NULL);
    EACH(const char, name, names) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        struct stat about;
        if (lstat(path, &about) != 0)
            continue;
        if (S_ISDIR(about.st_mode))
            visit_tree(pass, path, depth + 1);
        bool done = (!S_ISREG(about.st_mode) || visit_file(pass, path, &about)) &&
                    (depth == 0 || visit_name(pass, dir, name));
        if (!done && !pass->trouble)
            error_errno(&pass->trouble, "cannot mask the secrets in %s", path);
    }
}

void unmasked_recall(const char *dir, Secrets *secrets)
{
    g_autofree char *marker = marker_of(dir);
    json_auto_t *content = json_read_file(marker, 16 * MIB, NULL), *sought = json_array();
    Pass pass = { secrets, json_text_at(content, "salt") ?: "", sought };
    size_t i;
    json_t *print;
    json_array_foreach(json_at(content, "secrets"), i, print) {
        json_array_append(sought, print);
        pass.longest = MAX(pass.longest, length_of(print));
    }
    EACH(const char, secret, secrets)
        seek(&pass, secret, strlen(secret));
    if (json_array_size(sought))
        visit_tree(&pass, dir, 0);
    error_free(pass.trouble); /* unmasked_clear will report it */
}

bool unmasked_clear(const char *dir, Secrets *secrets, Error **err)
{
    g_autofree char *marker = marker_of(dir);
    unmasked_recall(dir, secrets);
    Pass pass = { secrets };
    EACH(const char, secret, secrets)
        pass.longest = MAX(pass.longest, strlen(secret));
    if (secrets->len)
        visit_tree(&pass, dir, 0);
    g_autoptr(Error) trouble = pass.trouble;
    if (trouble)
        return error_copy(err, trouble);
    unlink(marker);
    return true;
}
