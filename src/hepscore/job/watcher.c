#include "hepscore/job/watcher.h"

#include "base/os/file.h"
#include "base/text.h"
#include "hepscore/job/log.h"

#include <errno.h>
#include <fcntl.h>

typedef struct {
    HepJob *job;
    const char *dir;
    long first_step;     /* steps before this one were started before a resume */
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

static void on_say(void *data, const char *text)
{
    Watcher *watcher = data;
    hep_log(watcher->job, "INFO", "%s", text);
}

static void on_step_started(void *data, const Step *step)
{
    Watcher *watcher = data;
    if (step->id < watcher->first_step)
        return;
    const HepConfig *config = watcher->job->config;
    const HepWorkload *workload = config->workloads->pdata[step->bench_case->index];
    if (step->bench_case != watcher->current)
        hep_log(watcher->job, "INFO", "Executing %ld run%s of %s", config->repetitions,
                plural(config->repetitions), workload->name);
    watcher->current = step->bench_case;
    hep_log(watcher->job, "INFO", "Starting run%ld", step->number);
}

static void on_step_ended(void *data, const Step *step)
{
    Watcher *watcher = data;
    const Attempt *cause = step->cause;
    gather_output(watcher, step);
    if (!cause)
        return;
    const char *level = step->outcome == OUTCOME_INTERRUPTED ? "WARNING" : "ERROR";
    hep_log(watcher->job, level, "%s run%ld: %s", step->bench_case->label, step->number,
            cause->reason ? cause->reason : outcome_names[cause->outcome]);
    if (outcome_is_failure(step->outcome) && cause->tail && *cause->tail)
        hep_log(watcher->job, level, "The end of %s/%s:\n%s", watcher->dir, cause->log, cause->tail);
    if (outcome_is_failure(step->outcome) && !case_out_of_retries(step->bench_case))
        hep_log(watcher->job, "WARNING", "Retrying (%ld of %ld)", step->bench_case->failures,
                step->bench_case->workload->policy.retries);
}

static void log_command_lines(const HepJob *job, const Suite *suite)
{
    json_auto_t *cases = run_describe(suite, &(double){ 0 }, NULL);
    json_t *item, *word;
    size_t i, j;
    json_array_foreach(cases, i, item) {
        g_autoptr(GPtrArray) words = words_new();
        json_array_foreach(json_array_get(json_at(item, "members"), 0), j, word)
            words_add(words, json_string_value(word), NULL);
        g_autofree char *line = text_shell_words(words_end(words));
        hep_log(job, "DEBUG", "%s: %s", json_text_at(item, "case"), line);
    }
}

bool hep_watch_run(HepJob *job, Run *run, Error **err)
{
    g_autofree char *log = g_strdup_printf("%s/%s.log", run->dir, job->config->name);
    Watcher watcher = { job, run->dir, run->record->steps->len,
                        .log = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) };
    if (watcher.log < 0)
        hep_warn(job, "cannot write %s: %s", log, g_strerror(errno));
    EACH(const Step, step, run->record->steps)
        if (step->ended)
            gather_output(&watcher, step);
    if (job->verbose)
        log_command_lines(job, run->record->suite);
    bool whole = run_execute(run, &(RunObserver){ on_say, on_step_started, on_step_ended, &watcher }, err);
    fd_close(&watcher.log);
    return whole;
}
