/* Making and opening a run's directory. */
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "model/builtins.h"
#include "node/inventory.h"
#include "plan/plan.h"
#include "run/health.h"
#include "run/home.h"
#include "suite/load.h"

char *run_suite_path(const char *dir)
{
    return g_build_filename(dir, "suite.json", NULL);
}

bool run_log_all(Run *run, const json_t *events, bool sync, Error **err)
{
    bool logged = !run->journal || journal_append(run->journal, events, sync, err);
    EACH_JSON(event, events)
        logged = logged && record_apply(run->record, event, err);
    return logged;
}

bool run_log(Run *run, json_t *event, bool sync, Error **err)
{
    json_auto_t *events = json_pack("[o]", event);
    return run_log_all(run, events, sync, err);
}

static Run *run_new(const char *dir, const Suite *suite)
{
    Run *run = g_new0(Run, 1);
    run->dir = file_absolute(NULL, dir);
    run->record = record_new(suite);
    run->secrets = secrets_new(suite);
    return run;
}

void run_free(Run *run)
{
    if (!run)
        return;
    journal_close(run->journal);
    record_free(run->record);
    g_ptr_array_unref(run->secrets);
    json_decref(run->host);
    g_free(run->dir);
    g_free(run);
}

static json_t *arrival(Run *run, const char *kind)
{
    run->host = inventory_take(sysroot());
    return json_pack("{ss ss sf sO ss*}", "event", kind, "version", SEATRIAL_VERSION, "started", clock_date(),
                     "host", run->host, "builtin_image", run->record->suite->engine.builtin_image);
}

static bool claim_empty(const char *dir, Error **err)
{
    if (!*dir || !file_make_dirs(dir, err)) {
        if (!*dir)
            error_set(err, "the name of the run's directory is empty");
        return error_hint(err, "choose another directory for the run");
    }
    g_autoptr(GDir) listing = g_dir_open(dir, 0, NULL);
    g_autofree char *suite_path = run_suite_path(dir);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (text_is(name, "lost+found"))
            continue;
        error_set(err, "%s is %s", dir, journal_in_use(dir) ? "in use by another seatrial" : "not empty");
        if (access(suite_path, F_OK) == 0)
            return error_hint(
                err, "choose a new directory, or finish the run that is there with `seatrial resume %s`",
                dir);
        return error_hint(err, "choose a new or empty directory for the run");
    }
    return true;
}

Run *run_create(const char *dir, const Suite *suite, json_t *origin, Error **err)
{
    g_autoptr(Run) run = run_new(dir, suite);
    g_autofree char *path = run_suite_path(dir), *text = json_format(suite->resolved, STYLE_PRETTY);
    if (!claim_empty(dir, err) || !(run->journal = journal_open(dir, JOURNAL_CREATE, err)))
        return NULL;
    RunHome home = home_now(run, home_new_id());
    json_t *event = arrival(run, "run");
    json_auto_t *more = json_pack("{si ss ss so sb ss* sO*}", "format", RUN_FORMAT, "id", home.work,
                                  "suite_hash", suite->hash, "suite_dir", json_text(suite->dir), "partial",
                                  suite->left_out != NULL, "left_out", suite->left_out, "origin", origin);
    json_object_update(event, more);
    json_object_set_new(event, "home", run_home_to_json(&home));
    json_object_set_new(event, "swept", json_boolean(suite->swept));
    json_object_set_new(event, "by_round", json_true());
    if (suite->unread)
        json_object_set_new(event, "unread", json_text(suite->unread));
    if (suite->piped)
        json_object_set(event, "piped", suite->piped);
    if (json_at(origin, "import")) /* this machine is not the one that was measured */
        json_object_set_new(event, "host", json_null());
    json_object_set_new(event, "engine", json_string(suite->engine.type));
    if (!file_replace(path, text, err)) {
        json_decref(event);
        error_hint(err, "make room, or choose another directory for the run");
        return NULL;
    }
    return run_log(run, event, true, err) ? g_steal_pointer(&run) : NULL;
}

json_t *run_read_header(const char *dir, Error **err)
{
    g_autoptr(Journal) journal = journal_open(dir, JOURNAL_READ, err);
    json_auto_t *header = journal ? journal_next(journal, err) : NULL;
    if (header && json_figure_at(header, "format") > RUN_FORMAT) {
        error_set(err, "%s was written by a newer seatrial", dir);
        error_hint(err, "upgrade to open it");
    } else if (json_text_at(header, "suite_dir")) {
        return json_incref(header);
    } else if (!*err) {
        error_set(err, "the run in %s never began", dir);
        error_hint(err, "there is nothing to lose: remove the directory, and run the suite again");
    }
    return NULL;
}

Run *run_open(const char *dir, const Suite *suite, RunMode mode, Error **err)
{
    g_autoptr(Run) run = run_new(dir, suite);
    if (!(run->journal = journal_open(dir, mode == RUN_RESUME ? JOURNAL_APPEND : JOURNAL_READ, err)))
        return NULL;
    for (json_t *next; (next = journal_next(run->journal, err));) {
        json_auto_t *event = next;
        if (!record_apply(run->record, event, err)) {
            journal_blame(run->journal, err);
            return NULL;
        }
    }
    if (*err)
        return NULL;
    if (!text_is(run->record->header.suite_hash, suite->hash) ||
        !text_is(run->record->header.engine, suite->engine.type)) {
        error_set(err, "%s/suite.json has changed since the run began", dir);
        error_hint(err, "undo the change, or start a new run from that file");
        return NULL;
    }
    run_judge_health(run);
    if (mode == RUN_READ)
        g_clear_pointer(&run->journal, journal_close);
    return g_steal_pointer(&run);
}

bool run_log_engine(Run *run, const EngineFacts *facts, bool sync, Error **err)
{
    return run_log(run, json_pack("{ss so}", "event", "engine", "facts", engine_facts_to_json(facts)), sync,
                   err);
}

/* Only a case with samples from outside any image is refused here, since prepare_case refuses one whose image
 * has changed. suite.json can be overwritten because the journal records each runner's image. */
bool run_set_builtin_image(Run *run, Suite *suite, const char *image, Error **err)
{
    EACH(const Case, bench_case, run->record->cases)
        if (bench_case->workload->builtin && bench_case->runs && !bench_case->facts.image &&
            (bench_case->blocked || case_wants_step(bench_case))) {
            error_set(err, "%s has samples from outside any image, and new ones would not belong with those",
                      bench_case->label);
            return error_hint(err, "use `seatrial resume` without --builtin-image, or start a new run");
        }
    suite_set_builtin_image(suite, image);
    g_autofree char *path = run_suite_path(run->dir), *text = json_format(suite->resolved, STYLE_PRETTY);
    return file_replace(path, text, err);
}

bool run_check_revisions(const Run *run, bool adding_runs, Error **err)
{
    const GPtrArray *cases = run->record->cases;
    EACH(const Case, begun, cases) {
        const char *builtin = begun->workload->builtin;
        if (!begun->workload->own_builtin || !begun->revision || begun->revision == builtin_revision(builtin))
            continue;
        EACH(const Case, other, cases)
            if (text_is(other->workload->builtin, builtin) &&
                (adding_runs || other->blocked || case_wants_step(other))) {
                error_set(err, "%s has samples from revision %d, and this seatrial has revision %d",
                          begun->label, begun->revision, builtin_revision(builtin));
                return error_hint(err, "resume it with the seatrial that began it, or start a new run");
            }
    }
    return true;
}

bool run_add_runs(Run *run, long more, Error **err)
{
    const Record *record = run->record;
    if (!record->cases->len) {
        error_set(err, "the run has no cases yet to add runs to");
        return error_hint(err, "resume it as it is first");
    }
    if (record->failed_cases == record->cases->len ||
        (record->failed_cases && record->suite->on_failure == ON_FAILURE_STOP)) {
        error_set(err, "the run has ended in failure, and more runs cannot change that");
        return error_hint(err, "mend what its report names, and start a new run");
    }
    return run_log(run, json_pack("{ss sI}", "event", "more", "runs", (json_int_t)more), true, err);
}

bool run_log_resume(Run *run, Error **err)
{
    return run->host || run_log(run, arrival(run, "resume"), true, err);
}
