#include "run/step.h"

#include "base/os/alarm.h"
#include "base/os/clock.h"
#include "base/os/descriptors.h"
#include "base/os/interrupt.h"
#include "base/quantity.h"
#include "model/safety.h"
#include "plan/cases.h"
#include "run/home.h"
#include "run/meter.h"
#include "run/ranks.h"
#include "run/workspace.h"

#define READY_POLL_S 0.02
enum { JOURNAL_RESERVE = 64 << 10, JOURNAL_RESERVE_EACH = 8 << 10 };

typedef enum { SLOT_IDLE, SLOT_STARTING, SLOT_READY, SLOT_GOING, SLOT_ENDED, SLOT_STATES } SlotState;

typedef struct {
    Job job; /* comes first, so that an engine's Job * can be cast back to its Slot */
    SlotState state;
    bool engaged; /* it was handed to the engine, which must release it */
    Meter *meter; /* NULL unless this member measures its node's power */
} Slot;

struct RunningStep {
    StepHost host;
    Step *step;
    GPtrArray *slots;
    guint counts[2][SLOT_STATES]; /* of the measured slots and of the supporting ones, in each state */
    const Slot *unready;          /* the supporting member that did not become ready in time */
    double began, assembled;      /* when it was started, and when all members had reached the barrier */
    double ended;                 /* when its last member ended, or 0 */
    bool broken;                  /* a member has failed, or a supporting one has ended */
    bool stopping, interrupted;
    Error *trouble;
    Alarm wake;
    Pool *pool;
};

static void advance(void *data);

/* Schedules advance(). Engines call back in the middle of their own work, so it must not run at once. */
static void wake(RunningStep *running, double seconds)
{
    if (!running->ended)
        alarm_set(&running->wake, seconds, advance, running);
}

static void set_state(Slot *slot, SlotState state)
{
    RunningStep *running = slot->job.owner;
    bool support = slot->job.member->support;
    running->counts[support][slot->state]--;
    running->counts[support][slot->state = state]++;
    running->broken |= state == SLOT_ENDED && (slot->job.attempt->outcome != OUTCOME_OK || support);
}

static void on_ready(Job *job)
{
    set_state((Slot *)job, SLOT_READY);
    wake(job->owner, 0);
}

static void on_ended(Job *job)
{
    set_state((Slot *)job, SLOT_ENDED);
    wake(job->owner, 0);
}

static void start_slot(Slot *slot, const Secrets *secrets)
{
    g_autoptr(Error) err = NULL;
    Job *job = &slot->job;
    set_state(slot, SLOT_STARTING);
    if ((slot->engaged = workspace_create(job, secrets, &err)) && job->session->engine->start(job, &err))
        return;
    attempt_fail_with(job->attempt, OUTCOME_UNSTARTED, err);
    on_ended(job);
}

static void stop_all(RunningStep *running)
{
    running->stopping = true;
    EACH(Slot, slot, running->slots)
        if (slot->state == SLOT_IDLE) {
            slot->job.attempt->outcome = OUTCOME_STOPPED;
            set_state(slot, SLOT_ENDED);
        } else if (slot->state != SLOT_ENDED) {
            running->host.session->engine->stop(&slot->job);
        }
}

/* Whether every supporting member, or every measured one, has come as far as STATE. */
static bool all_reached(const RunningStep *running, bool support, SlotState state)
{
    for (SlotState earlier = SLOT_IDLE; earlier < state; earlier++)
        if (running->counts[support][earlier])
            return false;
    return true;
}

static bool everyone_reached(const RunningStep *running, SlotState state)
{
    return all_reached(running, false, state) && all_reached(running, true, state);
}

/* Starts one meter for each node. Copies share a node, but each member that has ranks is on a node of its
 * own. */
static void start_meter(RunningStep *running, Slot *slot)
{
    const Member *member = slot->job.member;
    bool first_on_node = slot == running->slots->pdata[0] || member->role.ranks;
    if (running->host.session->suite->telemetry.power_command && first_on_node && !running->step->warmup &&
        !member->support && !member->bench_case->snapshot)
        slot->meter = pool_keep(running->pool, meter_start(&slot->job), (GDestroyNotify)meter_free);
}

/* The barrier: starts every member, and returns whether all have come to it. */
static bool assemble(RunningStep *running)
{
    if (!everyone_reached(running, SLOT_STARTING))
        EACH(Slot, slot, running->slots)
            if (slot->state == SLOT_IDLE) {
                start_slot(slot, running->host.run->secrets);
                start_meter(running, slot);
            }
    return !running->broken && everyone_reached(running, SLOT_READY);
}

static void let_go(RunningStep *running, bool support)
{
    if (!running->counts[support][SLOT_READY])
        return;
    EACH(Slot, slot, running->slots)
        if (slot->job.member->support == support && slot->state == SLOT_READY) {
            set_state(slot, SLOT_GOING);
            running->host.session->engine->go(&slot->job);
            if (slot->meter)
                meter_go(slot->meter);
        }
}

/* The first supporting member that has yet to print its `ready` pattern, or NULL. */
static Slot *unready_support(const RunningStep *running)
{
    if (all_reached(running, false, SLOT_GOING))
        return NULL;
    EACH(Slot, slot, running->slots)
        if (slot->job.member->support && !workspace_is_ready(&slot->job))
            return slot;
    return NULL;
}

static void blame_unready(const RunningStep *running)
{
    Attempt *first = ((Slot *)running->slots->pdata[0])->job.attempt;
    const Member *member = running->unready->job.member;
    attempt_fail(first, OUTCOME_UNSTARTED, "'%s' did not print '%s' within %s", member->workload->name,
                 member->workload->ready,
                 duration_rounded(running->host.session->suite->engine.start_timeout).text);
    attempt_hint(first, "compare its 'ready' pattern with %s, or raise engine.start_timeout", member->log);
}

static json_t *end_event(const Step *step, double seconds, json_t *attempts, const CaseFacts *facts)
{
    return json_pack("{ss sI sf so so*}", "event", "step", "step", (json_int_t)step->id, "seconds", seconds,
                     "attempts", attempts, "facts", case_facts_to_json(facts));
}

/* Completes JOB's attempt for the journal. The safety rules take effect only when the event is applied to the
 * record, but they are consulted here too: a failure needs the tail of its log, and lost tuning must stop the
 * run. */
static void conclude(const RunningStep *running, const Job *job, bool interrupted, CaseFacts *facts,
                     Error **trouble)
{
    Attempt *attempt = job->attempt;
    const Case *bench_case = running->step->bench_case;
    g_autoptr(Error) objection = NULL;
    Outcome ruling = bench_case->snapshot
                         ? OUTCOME_OK
                         : safety_ruling(running->host.run->record, bench_case, attempt, &objection);
    if (ruling != OUTCOME_FAILED && !bench_case->snapshot)
        tuning_check_held(running->host.tuning, job, trouble);
    if (ruling == OUTCOME_INTERRUPTED && !*trouble)
        error_copy(trouble, objection);
    workspace_read(job, ruling != OUTCOME_OK, facts, trouble);

    /* The signal that stopped us may have hit the workload too, as when a batch job is cancelled. */
    bool ended_as_planned = attempt->outcome == OUTCOME_OK
                                ? ruling == OUTCOME_OK
                                : attempt->outcome == OUTCOME_STOPPED && attempt->beside;
    if (interrupted && !ended_as_planned)
        attempt_fail(attempt, OUTCOME_INTERRUPTED, "it was cut short");
    /* If we ran out of file descriptors, we may have missed its report or its log, which is not the node's
     * fault. */
    else if (outcome_is_failure(attempt->outcome) && !descriptors_have_sufficed(trouble))
        attempt_fail_with(attempt, OUTCOME_INTERRUPTED, *trouble);
}

/* Returns the step's event for the journal. */
static json_t *conclude_step(RunningStep *running)
{
    g_auto(CaseFacts) facts = { 0 };
    json_t *attempts = json_array();
    bool displaced = !home_has_suite_dir(running->host.run, &running->trouble);
    bool interrupted = running->interrupted || interrupt_signal() || displaced;
    if (running->unready)
        blame_unready(running);
    else if (workload_launcher(running->step->bench_case->workload))
        ranks_blame(running->slots);
    EACH(Slot, slot, running->slots) {
        if (slot->meter)
            meter_conclude(slot->meter);
        conclude(running, &slot->job, interrupted, &facts, &running->trouble);
        workspace_mask_attempt(&slot->job, running->host.run->secrets, &facts);
        /* Warn now, since the report may be hours away. */
        const Case *bench_case = running->step->bench_case;
        if (slot->job.attempt->meter_error && slot_index == 0 && bench_case->index == 0 && !bench_case->runs)
            session_say(running->host.session, "warning: %s", slot->job.attempt->meter_error);
        json_array_append_new(attempts, attempt_to_json(slot->job.attempt));
    }
    return end_event(running->step, running->ended - running->began, attempts, &facts);
}

/* UNSAVED is why the step is not in the journal, or NULL. */
static void release_step(RunningStep *running, const Error *unsaved)
{
    EACH(Slot, slot, running->slots) {
        slot->job.unsaved = unsaved;
        if (slot->engaged)
            running->host.session->engine->release(&slot->job);
        if (!unsaved)
            workspace_mask_files(&slot->job, running->host.run->secrets);
        g_free(slot->job.address);
    }
    running->host.finished(running, running->step, unsaved ?: running->trouble, running->host.data);
    error_free(running->trouble);
    pool_free(running->pool);
}

void steps_finish(const GPtrArray *over)
{
    Run *run = ((RunningStep *)over->pdata[0])->host.run;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    json_t *events = json_array();
    EACH(RunningStep, running, over) {
        json_array_append_new(events, conclude_step(running));
        EACH(Job, job, running->slots)
            g_ptr_array_add(jobs, job);
    }
    workspace_sync_logs(jobs);
    /* If the directory has moved, the steps' files cannot be read, so the steps stay open for a resume. */
    g_autoptr(Error) unsaved = NULL;
    if (home_is_in_place(run, &unsaved))
        run_log_all(run, events, true, &unsaved);
    json_decref(events);
    EACH(RunningStep, running, over)
        release_step(running, unsaved);
}

static void advance(void *data)
{
    RunningStep *running = data;
    bool over = running->interrupted || running->broken || all_reached(running, false, SLOT_ENDED);
    if (!over && !running->stopping && assemble(running)) {
        if (!running->assembled) {
            running->assembled = clock_now();
            ranks_introduce(running->slots, running->pool);
        }
        let_go(running, true);
        Slot *awaited = unready_support(running);
        if (!awaited)
            let_go(running, false);
        else if ((over =
                      clock_now() - running->assembled > running->host.session->suite->engine.start_timeout))
            running->unready = awaited;
        else
            wake(running, READY_POLL_S);
    }
    if (over && !running->stopping)
        stop_all(running);
    if (!everyone_reached(running, SLOT_ENDED))
        return;
    running->ended = clock_now();
    alarm_clear(&running->wake);
    running->host.over(running, running->host.data);
}

RunningStep *step_start(const StepHost *host, Step *step)
{
    Pool *pool = pool_new();
    RunningStep *running = pool_alloc(pool, sizeof *running);
    *running = (RunningStep){
        .host = *host, .step = step, .slots = pool_array(pool), .began = clock_now(), .pool = pool
    };
    /* A case whose members cannot be made was refused when it was prepared. */
    const GPtrArray *members = members_of(host->session->suite, step, pool, NULL);
    EACH(const Member, member, members) {
        Slot *slot = pool_alloc(pool, sizeof *slot);
        Attempt *attempt = pool_keep(pool, attempt_new(), (GDestroyNotify)attempt_free);
        attempt->copy = member->copy;
        attempt->node = member->bench_case->team->len > 1 ? g_strdup(member->node.name) : NULL;
        attempt->beside = member->support ? g_intern_string(member->workload->name) : NULL;
        slot->job = (Job){ .session = host->session,
                           .member = member,
                           .attempt = attempt,
                           .ready = on_ready,
                           .ended = on_ended,
                           .owner = running };
        g_ptr_array_add(running->slots, slot);
        running->counts[member->support][SLOT_IDLE]++;
    }
    wake(running, 0);
    return running;
}

RunningStep *step_adopt(const StepHost *host, Step *step)
{
    RunningStep *running = step_start(host, step);
    EACH(Slot, slot, running->slots) {
        Adoption adoption = host->session->engine->adopt(&slot->job);
        slot->engaged = true;
        set_state(slot, adoption == ADOPT_RUNNING   ? SLOT_GOING
                        : adoption == ADOPT_WAITING ? SLOT_STARTING
                                                    : SLOT_ENDED);
        if (adoption == ADOPT_GONE) {
            slot->job.attempt->outcome = OUTCOME_STOPPED;
            running->interrupted = true;
        }
    }
    /* If a member is gone, nothing shows that it ran beside the others throughout, so none of them counts. */
    if (running->interrupted)
        EACH(Slot, slot, running->slots)
            if (slot->state == SLOT_ENDED)
                attempt_fail(slot->job.attempt, OUTCOME_INTERRUPTED, "it was cut short");
    return running;
}

void step_interrupt(RunningStep *running)
{
    running->interrupted = true;
    wake(running, 0);
}

Step *step_begin(Run *run, Case *bench_case, bool warmup, Error **err)
{
    json_int_t id = run->record->steps->len;
    size_t members =
        bench_case->team->len * (size_t)MAX(bench_case->workload->copies, node_gpu_count(&bench_case->node));
    if (run->journal && !journal_reserve(run->journal, JOURNAL_RESERVE + members * JOURNAL_RESERVE_EACH, err))
        return NULL;
    json_t *event =
        json_pack("{ss sI si sb}", "event", "start", "step", id, bench_case->snapshot ? "snapshot" : "case",
                  bench_case->index, "warmup", warmup);
    return run_log(run, event, false, err) ? case_open_step(bench_case) : NULL;
}

bool step_refuse(Run *run, Case *bench_case, const Error *cause, Error **err)
{
    const Step *step =
        case_open_step(bench_case) ? case_open_step(bench_case) : step_begin(run, bench_case, false, err);
    g_autoptr(Attempt) attempt = attempt_new();
    attempt_fail_with(attempt, OUTCOME_UNSTARTED, cause);
    secrets_mask_attempt(run->secrets, attempt, bench_case->workload);
    return step &&
           run_log(run, end_event(step, 0, json_pack("[o]", attempt_to_json(attempt)), &(CaseFacts){ 0 }),
                   false, err);
}
