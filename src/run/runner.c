/* The event loop: asks the plan for steps until it has none, or something stops the run. */
#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "plan/plan.h"
#include "run/home.h"
#include "run/prepare.h"
#include "run/step.h"
#include "run/workspace.h"

#include <glib-unix.h>

typedef struct {
    Run *run;
    const RunObserver *observer;
    Session session;
    StepHost host;
    Plan *plan;
    Tuning *tuning;
    GPtrArray *running;
    GHashTable *refusals; /* see prepare_work */
    Error *trouble;       /* once set, nothing new starts */
    guint signal_watch;
} Runner;

static void announce(Runner *runner, RunningStep *running, const Step *step)
{
    g_ptr_array_add(runner->running, running);
    if (runner->observer->step_started)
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
    g_ptr_array_remove_fast(runner->running, running);
    if (trouble && !runner->trouble)
        error_copy(&runner->trouble, trouble);
    if (!step->ended)
        return;
    const Error *refusal = g_hash_table_lookup(runner->refusals, step->bench_case);
    if (refusal && !runner->trouble && case_wants_step(step->bench_case))
        step_refuse(runner->run, step->bench_case, refusal, &runner->trouble);
    plan_step_ended(runner->plan, step->bench_case);
    if (runner->observer->step_ended)
        runner->observer->step_ended(runner->observer->data, step);
    if (!runner->trouble && !case_wants_step(step->bench_case))
        prepare_retire(runner->run, &runner->session, step->bench_case, &runner->trouble);
}

static gboolean on_signal(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    Runner *runner = data;
    EACH(RunningStep, running, runner->running)
        step_interrupt(running);
    runner->signal_watch = 0;
    return G_SOURCE_REMOVE;
}

static void loop(Runner *runner)
{
    g_autoptr(Plan) plan = runner->plan = plan_new(runner->run->record);
    g_autoptr(GPtrArray) running = runner->running = g_ptr_array_new();
    runner->host = (StepHost){ runner->run, &runner->session, on_step_finished, runner, runner->tuning };
    runner->signal_watch = g_unix_fd_add(interrupt_fd(), G_IO_IN, on_signal, runner);
    EACH(Case, bench_case, runner->run->record->cases) {
        Step *step = case_open_step(bench_case);
        if (step) {
            plan_step_adopted(plan, bench_case);
            announce(runner, step_adopt(&runner->host, step), step);
        }
    }
    for (start_steps(runner); running->len; start_steps(runner))
        g_main_context_iteration(NULL, TRUE);
    g_clear_handle_id(&runner->signal_watch, g_source_remove);
}

/* A case that could not be started, or was barred by a check, gets another try. */
bool run_is_settled(const Run *run)
{
    EACH(const Case, bench_case, run->record->cases)
        if (bench_case->blocked || bench_case->barred)
            return false;
    return run->record->ended;
}

bool run_execute(Run *run, const RunObserver *observer, Error **err)
{
    if (run_is_settled(run))
        return true;
    interrupt_catch();
    Runner runner = { run, observer, { .say = observer->say, .listener = observer->data } };
    g_autoptr(GHashTable) refusals = runner.refusals =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)error_free);
    g_autoptr(Pool) pool = pool_new();
    Error **trouble = &runner.trouble;
    workspace_mask_ended(run);
    bool more = run_arrive(run, trouble) && prepare_session(run, &runner.session, trouble) &&
                prepare_cases(run, &runner.session, pool, trouble) &&
                prepare_nodes(run, &runner.session, trouble);
    while (more) {
        if (prepare_work(run, &runner.session, refusals, trouble) &&
            tuning_begin(run, &runner.session, &runner.tuning, trouble) && !interrupt_signal())
            loop(&runner);
        tuning_end(g_steal_pointer(&runner.tuning));
        more = !*trouble && !interrupt_signal() && prepare_round(run, trouble);
    }
    session_close(&runner.session);

    if (interrupt_signal()) {
        error_free(*trouble); /* whatever was cut short failed because of it */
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
