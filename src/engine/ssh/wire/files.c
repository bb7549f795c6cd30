#include "engine/ssh/wire/files.h"

#include "base/os/file.h"
#include "base/text.h"
#include "engine/ssh/wire/protocol.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Names are escaped, since they need not be UTF-8. */
static json_t *head_for(const FileSender *sender, const char *name)
{
    g_autofree char *escaped = name ? g_strescape(name, NULL) : NULL;
    return json_pack("{ss* ss*}", "id", sender->id, "path", escaped);
}

/* It stops at the size that the file had when it was opened, in case something still writes to it. */
static bool send_content(const FileSender *sender, const char *say, const char *path, const char *name,
                         Error **err)
{
    auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_autofree char *chunk = g_malloc(FRAME_CHUNK);
    struct stat about;
    if (fd < 0 || fstat(fd, &about) != 0)
        return error_errno(err, "cannot read %s", path);
    for (off_t at = 0;;) {
        ssize_t count = read(fd, chunk, FRAME_CHUNK);
        if (count < 0)
            return error_errno(err, "cannot read %s", path);
        json_t *head = head_for(sender, name);
        json_object_set_new(head, "at", json_integer(at));
        json_object_set_new(head, "program", json_boolean(about.st_mode & S_IXUSR));
        if (!sender->emit(frame_format(say, head, chunk, (size_t)count), sender->data, err))
            return false;
        if ((at += count) >= about.st_size || count == 0)
            return true;
    }
}

bool files_send_log(const FileSender *sender, const char *path, Error **err)
{
    return send_content(sender, SAY_LOG, path, NULL, err);
}

// NOLINTNEXTLINE(misc-no-recursion): the length of a path bounds it
static bool send_entry(const FileSender *sender, const char *root, const char *name, bool follow, bool top,
                       Error **err)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    struct stat about;
    if (sender->left_out && g_strv_contains(sender->left_out, path))
        return true;
    if (lstat(path, &about) != 0)
        return error_errno(err, "cannot read %s", path);
    /* A link to a directory could make a loop, unless it is where we start. */
    if (follow && S_ISLNK(about.st_mode) && (stat(path, &about) != 0 || (S_ISDIR(about.st_mode) && !top)))
        return true;
    if (S_ISREG(about.st_mode))
        return send_content(sender, SAY_FILE, path, name, err);
    if (!S_ISDIR(about.st_mode))
        return true;
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    if (!dir)
        return error_errno(err, "cannot read %s", path);
    bool sent = sender->emit(frame_format(SAY_FILE, head_for(sender, name), NULL, 0), sender->data, err);
    for (const char *entry; sent && (entry = g_dir_read_name(dir));) {
        g_autofree char *inner = g_build_filename(name, entry, NULL);
        sent = send_entry(sender, root, inner, follow, false, err);
    }
    return sent;
}

bool files_send(const FileSender *sender, const char *root, const char *path, bool follow, Error **err)
{
    return send_entry(sender, root, path, follow, true, err);
}

bool files_path_is_safe(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    return *path != '/' && !g_strv_contains((const char *const *)parts, "..");
}

bool files_receive_piece(const Frame *frame, const char *path, int mode, Error **err)
{
    off_t at = json_integer_value(json_at(frame->head, "at"));
    auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | (at ? 0 : O_TRUNC), mode);
    return (fd >= 0 && lseek(fd, at, SEEK_SET) == at && file_write_all(fd, frame->data, frame->size)) ||
           error_errno(err, "cannot write %s", path);
}

bool files_receive(const Frame *frame, const char *root, Error **err)
{
    g_autofree char *name = g_strcompress(json_text_at(frame->head, "path") ?: "/"),
                    *path = g_build_filename(root, name, NULL), *parent = g_path_get_dirname(path);
    if (!files_path_is_safe(name))
        return error_set(err, "a file's name leads out of %s", root);
    if (!json_at(frame->head, "at"))
        return file_make_dirs(path, err);
    return file_make_dirs(parent, err) &&
           files_receive_piece(frame, path, json_is_true(json_at(frame->head, "program")) ? 0777 : 0666, err);
}
