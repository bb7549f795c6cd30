/* Runs, resumes and replays hep-score's results directory, with the same runner as every other command. */
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "cli/common/runs.h"
#include "cli/hep-score-job.h"
#include "cli/hep-score.h"
#include "fleet/fleet.h"
#include "hepscore/translate.h"
#include "suite/load.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
    HepJob *job;
    const char *dir;
    long first_step;     /* earlier ones were started before a resume */
    const Case *current; /* the one last announced */
    int log;             /* NAME.log, which gathers the output of every run; -1 once it cannot be written */
} Watcher;

static void gather_output(Watcher *watcher, const Step *step)
{
    const Attempt *attempt = step->attempts->pdata[0];
    if (!attempt->log || watcher->log < 0)
        return;
    g_autofree char *path = g_build_filename(watcher->dir, attempt->log, NULL);
    auto_fd int from = file_open_regular(path, O_RDONLY, NULL);
    char bytes[1 << 16];
    for (ssize_t size; watcher->log >= 0 && from >= 0 && (size = read(from, bytes, sizeof bytes)) > 0;)
        if (!file_write_all(watcher->log, bytes, (size_t)size)) {
            hep_warn(watcher->job, "cannot add to %s.log: %s", watcher->job->config->name, g_strerror(errno));
            fd_close(&watcher->log);
        }
}

static void on_say(G_GNUC_UNUSED void *data, const char *text)
{
    hep_log("INFO", "%s", text);
}

static void on_step_started(void *data, const Step *step)
{
    Watcher *watcher = data;
    if (step->id < watcher->first_step)
        return;
    const HepConfig *config = watcher->job->config;
    const HepWorkload *workload = config->workloads->pdata[step->bench_case->index];
    if (step->bench_case != watcher->current)
        hep_log("INFO", "Executing %ld run%s of %s", config->repetitions, plural(config->repetitions),
                workload->name);
    watcher->current = step->bench_case;
    hep_log("INFO", "Starting run%ld", step->number);
}

static void on_step_ended(void *data, const Step *step)
{
    Watcher *watcher = data;
    const Attempt *cause = step->cause;
    gather_output(watcher, step);
    if (!cause)
        return;
    const char *level = step->outcome == OUTCOME_INTERRUPTED ? "WARNING" : "ERROR";
    hep_log(level, "%s run%ld: %s", step->bench_case->label, step->number,
            cause->reason ? cause->reason : outcome_names[cause->outcome]);
    if (outcome_is_failure(step->outcome) && cause->tail && *cause->tail)
        hep_log(level, "The end of %s/%s:\n%s", watcher->dir, cause->log, cause->tail);
    if (outcome_is_failure(step->outcome) && !case_out_of_retries(step->bench_case))
        hep_log("WARNING", "Retrying (%ld of %ld)", step->bench_case->failures,
                step->bench_case->workload->policy.retries);
}

static void log_command_lines(const Suite *suite)
{
    json_auto_t *cases = run_describe(suite, NULL);
    json_t *item, *word;
    size_t i, j;
    json_array_foreach(cases, i, item) {
        g_autoptr(GPtrArray) words = words_new();
        json_array_foreach(json_array_get(json_at(item, "members"), 0), j, word)
            words_add(words, json_string_value(word), NULL);
        g_autofree char *line = text_shell_words(words_end(words));
        hep_log("DEBUG", "%s: %s", json_text_at(item, "case"), line);
    }
}

/* Docker's user may not be ours, so its /tmp is open to all while in use. */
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

/* A case that could not be started gets another try on resume. HALT gets what barred one, if a check did. */
static bool is_held_up(const Record *record, Error **halt)
{
    EACH(const Case, bench_case, record->cases) {
        if (bench_case->barred && !*halt) {
            error_set(halt, "%s", json_text_at(bench_case->barred, "message"));
            if (json_text_at(bench_case->barred, "hint"))
                error_hint(halt, "%s", json_text_at(bench_case->barred, "hint"));
        }
        if (bench_case->blocked)
            return true;
    }
    return *halt;
}

static void save_own_result(HepJob *job, const Run *run)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(Result) result = result_from_record(run->record);
    if (!command_save_result(run, result, NULL, &err))
        hep_warn(job, "%s", err->message);
}

static int execute(HepJob *job, Run *run)
{
    g_autoptr(Error) halt = NULL;
    g_autofree char *log = g_strdup_printf("%s/%s.log", run->dir, job->config->name);
    Watcher watcher = { job, run->dir, run->record->steps->len,
                        .log = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) };
    if (watcher.log < 0)
        hep_warn(job, "cannot write %s: %s", log, g_strerror(errno));
    EACH(const Step, step, run->record->steps)
        if (step->ended)
            gather_output(&watcher, step);
    hep_log_banner(job, run->dir);
    if (job->verbose)
        log_command_lines(run->record->suite);
    if (make_scratch(job->config, run->dir, &halt))
        run_execute(run, &(RunObserver){ on_say, on_step_started, on_step_ended, &watcher }, &halt);
    fd_close(&watcher.log);
    remove_scratch(job->config, run->dir);
    if (interrupt_signal() && !halt)
        error_set(&halt, "interrupted by signal %d", interrupt_signal());
    bool unfinished = is_held_up(run->record, &halt);
    save_own_result(job, run);
    int status = hep_conclude(job, run->dir, run->record, halt);
    if (unfinished && status) {
        g_autofree char *command = text_shell_words(WORDS("seatrial", "resume", run->dir));
        hep_log("INFO", "To carry on: %s", command);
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

/* If another run has this second's name, this one takes the next. */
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
    hep_log("ERROR", "Nothing was started; --skip-checks starts it anyway");
    return false;
}

int hep_run(HepJob *job, const char *outdir)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(Problems) problems = problems_new();
    interrupt_catch();
    int status = make_outdir(outdir, job->config->docker, &err);
    if (status)
        return hep_log_error(err, hep_exit_code(job->choices.release, status));
    hep_probe_engine(job);
    if (interrupt_signal())
        return 128 + interrupt_signal();
    if (!check_host(job, outdir))
        return HEP_EXIT_INVALID;
    g_autofree char *dir = make_dated_dir(outdir, (time_t)job->started, &err);
    if (!dir)
        return hep_log_error(err, HEP_EXIT_INVALID);
    g_autoptr(YamlNode) tree = hep_drop_in_suite(job->config, &job->host, dir, job->timeout);
    g_autoptr(Suite) suite = suite_from_node(tree, dir, NULL, problems);
    if (!hep_log_problems(job, problems)) {
        rmdir(dir);
        return HEP_EXIT_INVALID;
    }
    hep_mark_gpu_workloads(job->config, suite);
    json_auto_t *origin = hep_origin(job, dir);
    g_autoptr(Run) run = run_create(dir, suite, origin, &err);
    return run ? execute(job, run) : hep_log_error(err, HEP_EXIT_INVALID);
}

/* The job's pool owns the run and its suite. */
static Run *open_run(HepJob *job, const char *dir, RunMode mode, Error **err)
{
    Pool *pool = job->pool;
    g_autoptr(Problems) problems = problems_new();
    g_autofree char *path = run_suite_path(dir);
    Suite *suite = pool_keep(pool, suite_reload(path, dir, problems), (GDestroyNotify)suite_free);
    if (!suite) {
        problems_to_error(problems, err);
        return NULL;
    }
    hep_mark_gpu_workloads(job->config, suite);
    return pool_keep(pool, run_open(dir, suite, mode, err), (GDestroyNotify)run_free);
}

int hep_score_resume(const char *dir)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    HepJob job = { .warnings = json_keep(pool, json_array()), .pool = pool };
    interrupt_catch();
    const json_t *origin = hep_origin_read(dir, pool, &err);
    if (!origin || !hep_origin_restore(&job, origin, &err))
        return hep_log_error(err, HEP_EXIT_INVALID);
    struct stat here, there;
    const char *home = json_text_at(origin, "dir");
    if (stat(dir, &here) != 0 || stat(home, &there) != 0 || here.st_dev != there.st_dev ||
        here.st_ino != there.st_ino) {
        error_set(&err, "the run was started in %s, which its command lines name", home);
        error_hint(&err, "move it back there to resume it");
        return hep_log_error(err, HEP_EXIT_INVALID);
    }
    Run *run = open_run(&job, home, RUN_RESUME, &err);
    return run ? execute(&job, run) : hep_log_error(err, HEP_EXIT_INVALID);
}

/* hep-score's own directories have no journal. Ours tell which runs failed, and when and where all ran. */
int hep_replay(HepJob *job, const char *dir)
{
    g_autoptr(Error) err = NULL;
    if (!g_file_test(dir, G_FILE_TEST_IS_DIR)) {
        error_set(&err, "cannot replay %s: there is no such directory", dir);
        error_hint(&err,
                   "with -r, name the dated directory of a run, such as OUTDIR/HEPscore_05Nov2020_164917");
        return hep_log_error(err, hep_exit_code(job->choices.release, HEP_EXIT_NO_REPLAY));
    }
    g_autofree char *journal = g_build_filename(dir, "journal.jsonl", NULL);
    const json_t *origin = NULL;
    const Run *run = NULL;
    if (access(journal, F_OK) == 0 &&
        !((origin = hep_origin_read(dir, job->pool, &err)) && (run = open_run(job, dir, RUN_READ, &err)))) {
        error_hint(&err, "to score the summaries alone, move journal.jsonl out of the directory");
        return hep_log_error(err, HEP_EXIT_INVALID);
    }
    if (origin && !text_is(json_text_at(origin, "hash"), job->config->hash))
        hep_warn(job, "the runs were made with another config or other flags, whose hash is %s",
                 json_text_at(origin, "hash"));
    if (origin)
        hep_origin_restore_host(job, origin);
    else
        hep_probe_engine(job);
    hep_log_banner(job, dir);
    hep_log("INFO", "Replaying the runs that are there");
    return hep_conclude(job, dir, run ? run->record : NULL, NULL);
}
