/* The event loop: asks the plan for steps until it has none, or something stops the run. */
#include "base/os/alarm.h"
#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "model/checkup.h"
#include "plan/plan.h"
#include "run/health.h"
#include "run/home.h"
#include "run/prepare.h"
#include "run/snapshots.h"
#include "run/step.h"
#include "run/workspace.h"

#include <glib-unix.h>

/* While more than FEW_STEPS run at once, those that end within GATHERING_S share one write to the journal. */
enum { FEW_STEPS = 32 };
#define GATHERING_S 0.1

typedef struct {
    Run *run;
    const RunObserver *observer;
    Session session;
    StepHost host;
    Plan *plan;
    Tuning *tuning;
    GHashTable *running; /* a set of RunningStep */
    GPtrArray *over;     /* the running steps that have ended and wait to be recorded */
    Alarm recording;
    GHashTable *refusals; /* see prepare_work */
    Error *trouble;       /* once set, nothing new starts */
    guint signal_watch;
} Runner;

static void announce(Runner *runner, RunningStep *running, const Step *step)
{
    g_hash_table_add(runner->running, running);
    if (runner->observer->step_started && !step->bench_case->snapshot)
        runner->observer->step_started(runner->observer->data, step);
}

static void start_steps(Runner *runner)
{
    for (Case *bench_case;
         !runner->trouble && !interrupt_signal() && (bench_case = plan_next(runner->plan));) {
        if (!home_is_in_place(runner->run, &runner->trouble) ||
            !home_has_suite_dir(runner->run, &runner->trouble))
            return;
        Step *step = step_begin(runner->run, bench_case, case_wants_warmup(bench_case), &runner->trouble);
        if (step)
            announce(runner, step_start(&runner->host, step), step);
    }
}

static void on_step_finished(RunningStep *running, Step *step, const Error *trouble, void *data)
{
    Runner *runner = data;
    g_hash_table_remove(runner->running, running);
    if (trouble && !runner->trouble)
        error_copy(&runner->trouble, trouble);
    if (!step->ended)
        return;
    const Error *refusal = g_hash_table_lookup(runner->refusals, step->bench_case);
    if (refusal && !runner->trouble && case_wants_step(step->bench_case))
        step_refuse(runner->run, step->bench_case, refusal, &runner->trouble);
    plan_step_ended(runner->plan, step->bench_case);
    if (runner->observer->step_ended && !step->bench_case->snapshot)
        runner->observer->step_ended(runner->observer->data, step);
    if (!runner->trouble && !case_wants_step(step->bench_case))
        prepare_retire(runner->run, runner->host.session, step->bench_case, &runner->trouble);
    /* In a comparison, this step may also have shown that another case has run enough. */
    if (step->bench_case->pairing)
        EACH(Case, each, step->bench_case->pairing->cases)
            if (each != step->bench_case && !runner->trouble && !case_wants_step(each) &&
                !case_wants_step(step->bench_case))
                prepare_retire(runner->run, runner->host.session, each, &runner->trouble);
}

static void record_steps(void *data)
{
    Runner *runner = data;
    steps_finish(runner->over);
    g_ptr_array_set_size(runner->over, 0);
    start_steps(runner);
}

static void on_step_over(RunningStep *running, void *data)
{
    Runner *runner = data;
    g_ptr_array_add(runner->over, running);
    guint count = g_hash_table_size(runner->running);
    bool gathers = count > FEW_STEPS && runner->over->len < count;
    if (!gathers || !alarm_is_set(&runner->recording))
        alarm_set(&runner->recording, gathers ? GATHERING_S : 0, record_steps, runner);
}

static gboolean on_signal(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    Runner *runner = data;
    GHashTableIter each;
    void *running;
    for (g_hash_table_iter_init(&each, runner->running); g_hash_table_iter_next(&each, &running, NULL);)
        step_interrupt(running);
    runner->signal_watch = 0;
    return G_SOURCE_REMOVE;
}

static void loop(Runner *runner, Session *session, const GPtrArray *cases)
{
    g_autoptr(Plan) plan = runner->plan = plan_new(runner->run->record, cases);
    g_autoptr(GHashTable) running = runner->running = g_hash_table_new(NULL, NULL);
    G_GNUC_UNUSED g_autoptr(GPtrArray) over = runner->over = g_ptr_array_new();
    runner->host = (StepHost){ runner->run, session, on_step_over, on_step_finished, runner, runner->tuning };
    runner->signal_watch = g_unix_fd_add(interrupt_fd(), G_IO_IN, on_signal, runner);
    EACH(Case, bench_case, cases) {
        Step *step = case_open_step(bench_case);
        if (step) {
            plan_step_adopted(plan, bench_case);
            announce(runner, step_adopt(&runner->host, step), step);
        }
    }
    start_steps(runner);
    while (g_hash_table_size(running))
        g_main_context_iteration(NULL, TRUE);
    g_clear_handle_id(&runner->signal_watch, g_source_remove);
}

/* Takes the record's snapshots from the index FIRST on, and those that an earlier runner had begun. On this
 * machine they are taken natively, because a container would hide the hardware. */
static void take_snapshots(Runner *runner, guint first)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    EACH(Case, snapshot, runner->run->record->snapshots)
        if (snapshot_index >= first || case_open_step(snapshot))
            g_ptr_array_add(cases, snapshot);
    if (cases->len == 0 || runner->trouble || interrupt_signal())
        return;
    Session *session = &runner->session, native = *session;
    native.engine = engine_find("native", NULL);
    native.facts = (EngineFacts){ 0 };
    native.state = NULL;
    if (!engine_is_cluster(session->engine) && session->engine != native.engine)
        session = &native;
    session_say(session, "taking the snapshot%s of %u node%s", plural(cases->len), cases->len,
                plural(cases->len));
    if ((session != &native || session_open(session, &runner->trouble)) &&
        prepare_work(runner->run, session, cases, runner->refusals, &runner->trouble))
        loop(runner, session, cases);
    if (session == &native)
        session_close(session);
}

static bool snapshot_fleet(Runner *runner, Moment moment)
{
    Run *run = runner->run;
    const FleetSettings *fleet = &run->record->suite->fleet;
    guint known = run->record->snapshots->len;
    if (fleet->enabled && !fleet->skip_snapshots && !runner->trouble && !interrupt_signal()) {
        take_snapshots(runner, known);
        if (!runner->trouble && !interrupt_signal() &&
            snapshots_plan_fleet(run, &runner->session, moment, &runner->trouble))
            take_snapshots(runner, known);
        run_judge_health(run);
    }
    return !runner->trouble && !interrupt_signal();
}

static bool lacks_snapshot(const Record *record)
{
    if (record->health)
        EACH(const Subject, node, record->health->nodes)
            EACH(const Finding, finding, node->findings)
                if (finding->layer == LAYER_ACCESS && finding->health == HEALTH_UNVERIFIED)
                    return true;
    return false;
}

/* A case that could not be started, or was barred by a check, gets another try. So does a snapshot. */
bool run_is_settled(const Run *run)
{
    if (lacks_snapshot(run->record))
        return false;
    EACH(const Case, bench_case, run->record->cases)
        if (bench_case->blocked || bench_case->barred)
            return false;
    return run->record->ended;
}

static GHashTable *refusals_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)error_free);
}

bool run_take_snapshots(Run *run, SuiteNeeds *needs, const RunObserver *observer, Error **err)
{
    interrupt_catch();
    Runner runner = { run, observer, { .say = observer->say, .listener = observer->data } };
    G_GNUC_UNUSED g_autoptr(GHashTable) refusals = runner.refusals = refusals_new();
    if (prepare_session(run, &runner.session, &runner.trouble) &&
        prepare_snapshots(run, &runner.session, needs, &runner.trouble))
        take_snapshots(&runner, 0);
    session_close(&runner.session);
    secrets_mask_error(run->secrets, runner.trouble);
    *err = runner.trouble;
    return !*err;
}

bool run_execute(Run *run, const RunObserver *observer, Error **err)
{
    if (run_is_settled(run))
        return true;
    interrupt_catch();
    Runner runner = { run, observer, { .say = observer->say, .listener = observer->data } };
    g_autoptr(GHashTable) refusals = runner.refusals = refusals_new();
    g_autoptr(Pool) pool = pool_new();
    Error **trouble = &runner.trouble;
    workspace_mask_ended(run);
    bool more = run_log_resume(run, trouble) && prepare_session(run, &runner.session, trouble) &&
                prepare_cases(run, &runner.session, pool, trouble) &&
                prepare_nodes(run, &runner.session, trouble) && snapshot_fleet(&runner, MOMENT_BEFORE);
    while (more) {
        if (prepare_work(run, &runner.session, run->record->cases, refusals, trouble) &&
            tuning_begin(run, &runner.session, &runner.tuning, trouble) && !interrupt_signal())
            loop(&runner, &runner.session, run->record->cases);
        tuning_end(g_steal_pointer(&runner.tuning));
        more = !*trouble && !interrupt_signal() && prepare_round(run, trouble);
    }
    snapshot_fleet(&runner, MOMENT_AFTER);
    session_close(&runner.session);

    if (interrupt_signal()) {
        error_free(*trouble); /* an error after a signal is only a result of the signal */
        return true;
    }
    if (!*trouble)
        return run_log(run, json_pack("{ss sf}", "event", "end", "ended", clock_date()), true, err);
    secrets_mask_error(run->secrets, *trouble);
    json_auto_t *halt = json_pack("{ss so so}", "event", "halt", "message", json_text((*trouble)->message),
                                  "hint", json_text((*trouble)->hint));
    if (!run_log(run, json_incref(halt), true, NULL))
        record_apply(run->record, halt, NULL);
    *err = *trouble;
    return false;
}
