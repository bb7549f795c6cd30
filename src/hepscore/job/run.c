#include "hepscore/job/run.h"

#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "fleet/fleet.h"
#include "hepscore/job/conclude.h"
#include "hepscore/job/log.h"
#include "hepscore/job/narrow.h"
#include "hepscore/job/origin.h"
#include "hepscore/job/probe.h"
#include "hepscore/job/watcher.h"
#include "hepscore/translate.h"
#include "run/saved.h"
#include "suite/load.h"

#include <errno.h>
#include <sys/stat.h>

/* Docker may run as another user, so its /tmp is writable by everyone while it is in use. */
static bool make_scratch(const HepConfig *config, const char *dir, Error **err)
{
    g_autofree char *tmp = g_build_filename(dir, "tmp", NULL),
                    *unpack = g_build_filename(dir, "unpack", NULL);
    if ((hep_needs_unpack(config) && !file_make_dirs(unpack, err)) ||
        (hep_needs_tmp(config) && !file_make_dirs(tmp, err)))
        return false;
    return !hep_needs_tmp(config) || !config->docker || chmod(tmp, 01777) == 0 ||
           error_errno(err, "cannot open up %s", tmp);
}

static void remove_scratch(const HepConfig *config, const char *dir)
{
    g_autofree char *tmp = g_build_filename(dir, "tmp", NULL),
                    *unpack = g_build_filename(dir, "unpack", NULL);
    rmdir(unpack);
    if (rmdir(tmp) != 0 && config->docker)
        chmod(tmp, 0755);
}

/* Whether resuming could get further: the run was halted, or a case could not be started. If a check barred a
 * case and HALT is not yet set, it gets the reason. */
static bool is_held_up(const Record *record, Error **halt)
{
    EACH(const Case, bench_case, record->cases) {
        if (bench_case->barred && !*halt)
            error_copy(halt,
                       &(Error){ (char *)bench_case->barred->message, (char *)bench_case->barred->hint });
        if (bench_case->blocked)
            return true;
    }
    return *halt;
}

static void save_own_result(HepJob *job, const Run *run)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(Result) result = result_from_record(run->record);
    if (!run_save_result(run, result, NULL, &err))
        hep_warn(job, "%s", err->message);
}

static int execute(HepJob *job, Run *run)
{
    g_autoptr(Error) halt = NULL;
    hep_log_banner(job, run->dir);
    if (make_scratch(job->config, run->dir, &halt))
        hep_watch_run(job, run, &halt);
    remove_scratch(job->config, run->dir);
    if (interrupt_signal() && !halt)
        error_set(&halt, "interrupted by signal %d", interrupt_signal());
    bool unfinished = is_held_up(run->record, &halt);
    save_own_result(job, run);
    int status = hep_conclude(job, run->dir, run->record, halt);
    if (unfinished && status) {
        g_autofree char *command = text_shell_words(WORDS("seatrial", "resume", run->dir));
        hep_log(job, "INFO", "To carry on: %s", command);
    }
    return interrupt_signal() && status ? 128 + interrupt_signal() : status;
}

/* Returns an exit code, as 2.0 numbers them. */
static int make_outdir(const char *outdir, bool docker, Error **err)
{
    if (strpbrk(outdir, docker ? ":" : ":,") || !g_utf8_validate(outdir, -1, NULL)) {
        error_set(err, "%s cannot be bound into a container", outdir);
        error_hint(err, "choose a directory whose path is UTF-8 and has no colon or comma");
        return HEP_EXIT_INVALID;
    }
    if (g_mkdir_with_parents(outdir, 0777) == 0)
        return 0;
    int cause = errno;
    error_errno(err, "cannot make the directory %s", outdir);
    error_hint(err, "choose another OUTDIR");
    return cause == ENOTDIR                    ? HEP_EXIT_NOT_DIRECTORY
           : cause == EACCES || cause == EPERM ? HEP_EXIT_NO_PERMISSION
                                               : HEP_EXIT_INVALID;
}

/* If another run has taken the name for this second, the next second's name is used. */
static char *make_dated_dir(const char *outdir, time_t date, Error **err)
{
    for (;; date++) {
        char name[64];
        strftime(name, sizeof name, "HEPscore_%d%b%Y_%H%M%S", localtime(&date));
        g_autofree char *dir = g_build_filename(outdir, name, NULL);
        if (mkdir(dir, 0777) == 0)
            return g_steal_pointer(&dir);
        if (errno != EEXIST) {
            error_errno(err, "cannot make the directory %s", dir);
            error_hint(err, "choose another OUTDIR");
            return NULL;
        }
    }
}

static bool check_host(HepJob *job, const char *outdir)
{
    g_autoptr(Problems) problems = problems_new();
    hep_probe_room(job, outdir);
    if (!job->unchecked)
        hep_host_check(&job->host, job->config, outdir, problems);
    if (hep_log_problems(job, problems))
        return true;
    hep_log(job, "ERROR", "Nothing was started; --skip-checks starts it anyway");
    return false;
}

static void note_engine_args(HepJob *job)
{
    job->engine_args = json_keep(job->pool, json_object());
    EACH(const HepWorkload, workload, job->config->workloads)
        json_object_set(job->engine_args, workload->name, hep_engine_args(job->config, &job->host, workload));
}

int hep_run(HepJob *job, const char *outdir)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(Problems) problems = problems_new();
    interrupt_catch();
    int status = make_outdir(outdir, job->config->docker, &err);
    if (status)
        return hep_log_error(job, err, hep_exit_code(job->choices.release, status));
    hep_probe_engine(job);
    if (interrupt_signal())
        return 128 + interrupt_signal();
    hep_narrow(job);
    note_engine_args(job);
    if (!check_host(job, outdir))
        return HEP_EXIT_INVALID;
    g_autofree char *dir = make_dated_dir(outdir, (time_t)job->started, &err);
    if (!dir)
        return hep_log_error(job, err, HEP_EXIT_INVALID);
    g_autoptr(YamlNode) tree = hep_drop_in_suite(job->config, &job->host, dir, job->timeout);
    g_autoptr(Suite) suite = suite_from_node(tree, dir, NULL, problems);
    if (!hep_log_problems(job, problems)) {
        rmdir(dir);
        return HEP_EXIT_INVALID;
    }
    hep_mark_gpu_workloads(job->config, suite);
    json_auto_t *origin = hep_origin(job, dir);
    g_autoptr(Run) run = run_create(dir, suite, origin, &err);
    return run ? execute(job, run) : hep_log_error(job, err, HEP_EXIT_INVALID);
}

/* The job's pool owns the run and its suite. */
static Run *open_run(HepJob *job, const char *dir, RunMode mode, Error **err)
{
    Pool *pool = job->pool;
    g_autoptr(Problems) problems = problems_new();
    Suite *suite = pool_keep(pool, run_read_suite(dir, problems), (GDestroyNotify)suite_free);
    if (!suite) {
        problems_to_error(problems, err);
        return NULL;
    }
    hep_mark_gpu_workloads(job->config, suite);
    return pool_keep(pool, run_open(dir, suite, mode, err), (GDestroyNotify)run_free);
}

int hep_resume(const char *dir, HepLogger log)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    HepJob *job = &(HepJob){ .log = log, .warnings = json_keep(pool, json_array()), .pool = pool };
    interrupt_catch();
    const json_t *origin = hep_origin_read(dir, pool, &err);
    if (!origin || !hep_origin_restore(job, origin, &err))
        return hep_log_error(job, err, HEP_EXIT_INVALID);
    struct stat here, there;
    const char *home = json_text_at(origin, "dir");
    if (stat(dir, &here) != 0 || stat(home, &there) != 0 || here.st_dev != there.st_dev ||
        here.st_ino != there.st_ino) {
        error_set(&err, "the run was started in %s, which its command lines name", home);
        error_hint(&err, "move it back there to resume it");
        return hep_log_error(job, err, HEP_EXIT_INVALID);
    }
    hep_narrow_again(job);
    Run *run = open_run(job, home, RUN_RESUME, &err);
    return run ? execute(job, run) : hep_log_error(job, err, HEP_EXIT_INVALID);
}

/* A directory that hep-score itself made has only summaries. One of seatrial's also has a journal, which
 * tells which runs failed, and when and where they ran. */
int hep_replay(HepJob *job, const char *dir)
{
    g_autoptr(Error) err = NULL;
    if (!g_file_test(dir, G_FILE_TEST_IS_DIR)) {
        error_set(&err, "cannot replay %s: there is no such directory", dir);
        error_hint(&err,
                   "with -r, name the dated directory of a run, such as OUTDIR/HEPscore_05Nov2020_164917");
        return hep_log_error(job, err, hep_exit_code(job->choices.release, HEP_EXIT_NO_REPLAY));
    }
    g_autofree char *journal = journal_path(dir);
    const json_t *origin = NULL;
    const Run *run = NULL;
    if (access(journal, F_OK) == 0 &&
        !((origin = hep_origin_read(dir, job->pool, &err)) && (run = open_run(job, dir, RUN_READ, &err)))) {
        error_hint(&err, "to score the summaries alone, move journal.jsonl out of the directory");
        return hep_log_error(job, err, HEP_EXIT_INVALID);
    }
    if (origin && !text_is(json_text_at(origin, "hash"), job->config->hash))
        hep_warn(job, "the runs were made with another config or other flags, whose hash is %s",
                 json_text_at(origin, "hash"));
    if (origin)
        hep_origin_restore_host(job, origin);
    else
        hep_probe_engine(job);
    hep_log_banner(job, dir);
    hep_log(job, "INFO", "Replaying the runs that are there");
    return hep_conclude(job, dir, run ? run->record : NULL, NULL);
}
