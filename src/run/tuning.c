#include "run/tuning.h"

#include "base/os/interrupt.h"
#include "base/text.h"
#include "engine/agents/tuning-agents.h"
#include "plan/plan.h"
#include "tune/changes.h"

struct Tuning {
    Run *run;
    EngineFacts *facts; /* the session's, among which the settings are journalled */
    const TuningAgentOps *ops;
    TuningAgents agents;
    GPtrArray *args;
};

static GPtrArray *agent_args(const Session *session)
{
    const Tune *tune = &session->suite->tune;
    GPtrArray *words = words_new();
    words_add(words, HOLD_COMMAND, "--run", session->run_id, tune->persistence ? "--persistence" : NULL,
              NULL);
    if (tune->gpu_clock)
        words_addf(words, "--gpu-clock=%ld", tune->gpu_clock);
    if (tune->gpu_memory_clock)
        words_addf(words, "--gpu-memory-clock=%ld", tune->gpu_memory_clock);
    if (tune->power_limit)
        words_addf(words, "--power-limit=%ld", tune->power_limit);
    if (tune->governor)
        words_addf(words, "--governor=%s", tune->governor);
    return words;
}

/* Without a cluster this is the present machine, which after a resume may not be the one that the plan
 * names. */
static const char *node_of(const Session *session, const Node *node)
{
    return engine_is_cluster(session->engine) ? node->name : g_get_host_name();
}

static bool list_nodes(const Record *record, const Session *session, json_t *nodes, Error **err)
{
    EACH(const Case, bench_case, record->cases) {
        if (!case_wants_step(bench_case))
            continue;
        if (!node_of(session, &bench_case->node)) {
            error_set(err, "the scheduler chooses the node of %s, so it cannot be tuned beforehand",
                      bench_case->label);
            return error_hint(err, "choose the nodes with 'nodes'");
        }
        EACH(const Node, node, bench_case->team)
            json_object_set_new(nodes, node_of(session, node), json_null());
    }
    return true;
}

static bool begin(Tuning *tuning, Error **err)
{
    const Session *session = tuning->agents.session;
    json_t *answers = tuning->agents.answers, *answer;
    if (!list_nodes(tuning->run->record, session, answers, err))
        return false;
    if (json_object_size(answers) == 0)
        return true;
    if (!tuning->ops)
        return error_set(err, "the %s engine cannot tune its nodes", session->engine->name);
    if (!tuning->ops->start(&tuning->agents, err))
        return false;
    const char *node;
    json_auto_t *nodes = json_object();
    json_object_foreach(answers, node, answer) {
        if (!json_has_no_error(answer, err))
            return error_prefix(err, "%s", node);
        json_object_set(nodes, node, json_at(answer, "settings"));
    }
    g_autofree char *names = json_list_keys(nodes), *shown = text_excerpt(names, 60);
    session_say(session, "tune: the settings are in force on %s", shown);
    json_decref(tuning->facts->tuned);
    tuning->facts->tuned = json_incref(nodes);
    return run_log_engine(tuning->run, tuning->facts, true, err);
}

bool tuning_begin(Run *run, Session *session, Tuning **tuning, Error **err)
{
    if (!tune_wanted(&session->suite->tune) || interrupt_signal())
        return true;
    const Engine *engine = session->engine;
    GPtrArray *args = agent_args(session);
    *tuning = g_new(Tuning, 1);
    **tuning = (Tuning){ run,
                         &session->facts,
                         engine->can & CAN_NODES ? engine->agents : &local_tuning_agents,
                         { session, json_object(), words_end(args) },
                         args };
    return begin(*tuning, err) || error_prefix(err, "tune");
}

void tuning_check_held(Tuning *tuning, const Job *job, Error **trouble)
{
    Attempt *attempt = job->attempt;
    const char *node = tuning ? node_of(job->session, &job->member->node) : NULL;
    if (!node || attempt->outcome != OUTCOME_OK)
        return;
    const json_t *answer = json_object_get(tuning->agents.answers, node);
    if (answer && tuning->ops->holds(&tuning->agents, node)) {
        if (tuning->run->record->resumes->len && attempt->started < json_figure_at(answer, "since"))
            attempt_fail(attempt, OUTCOME_INTERRUPTED, "it began before the settings were made again");
        return;
    }
    g_autoptr(Error) err = NULL;
    error_set(&err, "tune: %s: the settings are no longer held", node);
    error_hint(&err, "find what ended `seatrial " HOLD_COMMAND "` there; resuming makes them again");
    attempt_fail_with(attempt, OUTCOME_INTERRUPTED, err);
    if (!*trouble)
        *trouble = g_steal_pointer(&err);
}

void tuning_end(Tuning *tuning)
{
    if (!tuning)
        return;
    g_autoptr(Error) err = NULL;
    if (tuning->agents.state && !tuning->ops->end(&tuning->agents, &err)) {
        g_autofree char *text = g_strdup_printf("tune: not every setting was restored: %s%s%s", err->message,
                                                err->hint ? "; " : "", err->hint ? err->hint : "");
        session_say(tuning->agents.session, "warning: %s", text);
        tuning->facts->unrestored = g_intern_string(text);
        run_log_engine(tuning->run, tuning->facts, true, NULL);
    }
    json_decref(tuning->agents.answers);
    g_ptr_array_unref(tuning->args);
    g_free(tuning);
}

bool tuning_clean(const Session *session, int *count, Error **err)
{
    if (!tune_changes_exist())
        return true;
    json_auto_t *answer = tuning_agent_restore_here(session->dry, err);
    size_t i;
    json_t *line;
    json_array_foreach(json_at(answer, "restored"), i, line) {
        session_say(session, "%s the %s", session->dry ? "would restore" : "restored",
                    json_string_value(line));
        ++*count;
    }
    return (answer && (json_is_true(json_at(answer, "busy")) || json_has_no_error(answer, err))) ||
           error_prefix(err, "cannot restore this machine's settings");
}
