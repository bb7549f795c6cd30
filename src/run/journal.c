#include "run/journal.h"

#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { LOCK_TRIES = 25, LOCK_PAUSE_US = 20000 };

struct Journal {
    char *path;
    FILE *file;
    bool writable;
    long line;
    off_t end;         /* of the last whole event */
    off_t reserved;    /* 0 until we have begun to write */
    bool unterminated; /* the last event is whole but lacks its newline */
};

char *journal_path(const char *dir)
{
    return g_build_filename(dir, "journal.jsonl", NULL);
}

/* It retries, because a runner that was killed a moment ago may still have the lock. */
static bool lock(int fd, const char *dir, Error **err)
{
    for (int i = 0; flock(fd, LOCK_EX | LOCK_NB) != 0; i++) {
        if (errno != EWOULDBLOCK) {
            error_errno(err, "cannot lock %s", dir);
            return error_hint(err, "use a file system that supports flock");
        }
        if (i == LOCK_TRIES) {
            error_set(err, "%s is in use by another seatrial", dir);
            return error_hint(err, "wait for that one to end; `seatrial report` can read the run meanwhile");
        }
        g_usleep(LOCK_PAUSE_US);
    }
    return true;
}

Journal *journal_open(const char *dir, JournalMode mode, Error **err)
{
    g_autoptr(Journal) journal = g_new0(Journal, 1);
    journal->path = journal_path(dir);
    journal->writable = mode != JOURNAL_READ;
    if (!(journal->file = fopen(journal->path, mode == JOURNAL_READ     ? "re"
                                               : mode == JOURNAL_CREATE ? "w+xe"
                                                                        : "r+e"))) {
        bool absent = errno == ENOENT || errno == ENOTDIR;
        error_errno(err, "cannot open %s", journal->path);
        error_hint(err, absent ? "give a directory that `seatrial run` made"
                               : "check the directory, and that no other run is using it");
        return NULL;
    }
    return !journal->writable || lock(fileno(journal->file), dir, err) ? g_steal_pointer(&journal) : NULL;
}

bool journal_is_in(const Journal *journal, const char *dir)
{
    g_autofree char *path = journal_path(dir);
    struct stat ours, there;
    return fstat(fileno(journal->file), &ours) == 0 && stat(path, &there) == 0 &&
           ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

bool journal_in_use(const char *dir)
{
    g_autofree char *path = journal_path(dir);
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 ? flock(fd, LOCK_SH | LOCK_NB) != 0 : errno == EACCES;
}

/* Drops a torn line, or space that was reserved and not used. */
static bool trim(Journal *journal)
{
    journal->reserved = journal->end;
    return ftruncate(fileno(journal->file), journal->end) == 0;
}

void journal_close(Journal *journal)
{
    if (!journal)
        return;
    if (journal->reserved)
        trim(journal);
    if (journal->file)
        fclose(journal->file);
    g_free(journal->path);
    g_free(journal);
}

bool journal_blame(const Journal *journal, Error **err)
{
    error_prefix(err, "%s:%ld: damaged", journal->path, journal->line);
    return error_hint(
        err, "restore the file from a copy; or keep a copy, and delete this line and those after it");
}

json_t *journal_next(Journal *journal, Error **err)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, journal->file)) > 0;) {
        journal->line++;
        if (strspn(line, " \r\n") == (size_t)length)
            continue;
        json_t *event = json_loadb(line, (size_t)length, 0, NULL);
        if (event) {
            journal->end = ftello(journal->file);
            journal->unterminated = line[length - 1] != '\n';
        } else if (line[length - 1] == '\n' && fgetc(journal->file) != EOF) {
            error_set(err, "it is not JSON");
            journal_blame(journal, err);
        }
        return event;
    }
    if (ferror(journal->file))
        error_errno(err, "cannot read %s", journal->path);
    return NULL;
}

static bool refuse_write(const Journal *journal, Error **err)
{
    error_errno(err, "cannot write %s", journal->path);
    return error_hint(err, "make room on that disk; no finished attempt is lost");
}

bool journal_append(Journal *journal, const json_t *events, bool sync, Error **err)
{
    int fd = fileno(journal->file);
    g_autoptr(GString) lines = g_string_new(journal->unterminated ? "\n" : "");
    EACH_JSON(event, events) {
        json_append(lines, event, STYLE_COMPACT, 0);
        g_string_append_c(lines, '\n');
    }
    if ((!journal->reserved && !trim(journal)) || lseek(fd, journal->end, SEEK_SET) < 0 ||
        !file_write_all(fd, lines->str, lines->len) || (sync && fdatasync(fd) != 0)) {
        refuse_write(journal, err);
        trim(journal);
        return false;
    }
    journal->end += (off_t)lines->len;
    journal->unterminated = false;
    return true;
}

bool journal_reserve(Journal *journal, size_t bytes, Error **err)
{
    if (journal->end + (off_t)bytes <= journal->reserved)
        return true;
    /* If the file system cannot reserve space, a result can still be recovered from the shim's saved
     * report. */
    if (fallocate(fileno(journal->file), FALLOC_FL_KEEP_SIZE, journal->end, 2 * (off_t)bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        return refuse_write(journal, err);
    journal->reserved = journal->end + 2 * (off_t)bytes;
    return true;
}
