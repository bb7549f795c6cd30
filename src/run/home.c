#include "run/home.h"

#include "base/os/file.h"
#include "base/text.h"
#include "model/template.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Returns a text that identifies the file at PATH, or NULL if there is none. It has the inode and the time of
 * birth, which survive a move but not a copy. It leaves out the device, since each machine numbers a shared
 * file system differently. */
static const char *identity_of(const char *path)
{
    struct statx about = { 0 };
    if (!path || statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &about) != 0)
        return NULL;
    struct statx_timestamp born =
        about.stx_mask & STATX_BTIME ? about.stx_btime : (struct statx_timestamp){ 0 };
    g_autofree char *text = g_strdup_printf("%llu-%lld.%u", about.stx_ino, born.tv_sec, born.tv_nsec);
    return g_intern_string(text);
}

static const char *journal_identity(const char *dir)
{
    g_autofree char *path = journal_path(dir);
    return identity_of(path);
}

const char *home_new_id(void)
{
    g_autofree char *id = g_strdup_printf("%08x%04x", g_random_int(), g_random_int() >> 16);
    return g_intern_string(id);
}

RunHome home_now(const Run *run, const char *work)
{
    const char *suite_dir = run->record->suite->dir;
    return (RunHome){ .dir = run->dir,
                      .identity = journal_identity(run->dir),
                      .suite_dir = suite_dir,
                      .suite_identity = identity_of(suite_dir),
                      .work = work };
}

/* Whether the directory that the last runner used is still there, and is not this one. */
static bool has_original(const Run *run)
{
    const RunHome *last = &run->record->home;
    return last->dir && text_is(journal_identity(last->dir), last->identity) &&
           !journal_is_in(run->journal, last->dir);
}

/* Whether the suite uses {{suite_dir}}. Its other uses of the directory need no check here: they are checked
 * before a workload starts, and make the case not-judged. */
static bool names_its_directory(const Suite *suite)
{
    g_autofree char *text = json_format(suite->resolved, STYLE_COMPACT);
    for (const char *at = text, *end; (at = strstr(at, "{{")); at++) {
        g_autofree char *name = template_name_at(at, &end);
        if (text_is(name, "suite_dir"))
            return true;
    }
    return false;
}

/* Finds a suite's directory that has moved along with the run's. It tries each suffix of the old path under
 * each directory above the run. */
static char *trace_suite_dir(const Run *run)
{
    const RunHome *last = &run->record->home;
    if (!last->suite_dir || !last->suite_identity ||
        text_is(identity_of(last->suite_dir), last->suite_identity))
        return NULL;
    g_autofree char *above = g_strdup(run->dir);
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        for (const char *tail = last->suite_dir;; tail = strchrnul(tail + 1, '/')) {
            g_autofree char *path = g_strconcat(above, tail, NULL);
            if (text_is(identity_of(path), last->suite_identity))
                return g_steal_pointer(&path);
            if (!*tail)
                break;
        }
    }
    return NULL;
}

bool home_find(const Run *run, Suite *suite, const char *suite_dir, Error **err)
{
    const RunHome *last = &run->record->home;
    if (has_original(run) && journal_in_use(last->dir)) {
        error_set(err, "%s is a copy of %s, which is in use by another seatrial", run->dir, last->dir);
        return error_hint(err, "wait for that one to end; `seatrial report` can read either meanwhile");
    }
    g_autofree char *found = suite_dir ? file_absolute(NULL, suite_dir) : trace_suite_dir(run);
    suite->dir = pool_text(suite->pool, found ?: last->suite_dir ?: suite->dir);
    if (g_file_test(suite->dir, G_FILE_TEST_IS_DIR) || (!suite_dir && !names_its_directory(suite)))
        return true;
    error_set(err, "the suite's directory, %s, is not there", suite->dir);
    return error_hint(err, "say where it is now with --suite-dir, or put it back");
}

void home_enter(Run *run, Session *session)
{
    const RunHome *last = &run->record->home;
    session->run_id = last->work ?: run->record->header.id;
    if (!run->journal)
        return;
    run->needs_suite_dir = names_its_directory(run->record->suite);
    session->identity = journal_identity(run->dir);
    if (!last->dir)
        return;
    session->moved =
        !journal_is_in(run->journal, last->dir) || !text_is(session->suite->dir, last->suite_dir);
    if (text_is(session->identity, last->identity) && !has_original(run))
        return;
    session->inherited_id = has_original(run) ? NULL : session->run_id;
    session->run_id = home_new_id();
}

RunHome home_settle(const Run *run, const Session *session)
{
    const RunHome *last = &run->record->home;
    if (last->work && !text_is(last->work, session->run_id))
        session_say(
            session,
            "this is a copy of the run in %s, and leaves that one's work alone; if nobody will resume "
            "it, `seatrial clean` removes what it left",
            last->dir);
    return home_now(run, session->run_id);
}

bool home_is_in_place(const Run *run, Error **err)
{
    if (!run->journal || journal_is_in(run->journal, run->dir))
        return true;
    error_set(err, "the run's directory, %s, was moved or removed", run->dir);
    return error_hint(err, "resume the run where it is now; no finished attempt is lost");
}

bool home_has_suite_dir(const Run *run, Error **err)
{
    const char *suite_dir = run->record->suite->dir;
    if (!run->needs_suite_dir || g_file_test(suite_dir, G_FILE_TEST_IS_DIR))
        return true;
    error_set(err, "the suite's directory, %s, was moved or removed", suite_dir);
    return error_hint(err, "put it back, or resume with --suite-dir; no finished attempt is lost");
}
