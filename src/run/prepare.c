#include "run/prepare.h"

#include "base/os/interrupt.h"
#include "base/text.h"
#include "check/check.h"
#include "fleet/stages.h"
#include "node/inventory.h"
#include "plan/cases.h"
#include "plan/plan.h"
#include "run/step.h"

bool prepare_session(Run *run, Session *session, Error **err)
{
    session->suite = run->record->suite;
    session->run_id = json_text_at(run->record->header, "id");
    session->dir = run->dir;
    session->resumed = json_array_size(run->record->resumes);
    session->local = inventory_target(run->host);
    if (!(session->engine = engine_find(session->suite->engine.type, err)) || !session_open(session, err))
        return false;
    return run_log(run, json_pack("{ss sO}", "event", "engine", "facts", session->facts), false, err);
}

static GPtrArray *find_nodes(Session *session, const Workload *workload, Pool *pool, Error **err)
{
    GPtrArray *nodes = pool_array(pool);
    if (!session->engine->targets) {
        g_ptr_array_add(nodes, &session->local);
    } else if (!session->engine->targets(session, workload, pool, nodes, err)) {
        error_prefix(err, "%s", workload->name);
        return NULL;
    }
    if (nodes->len == 0) {
        error_set(err, "%s: no node is selected", workload->name);
        error_hint(err, "compare 'nodes' with the nodes' names and labels");
        return NULL;
    }
    const char *by = workload->span.by;
    nodes_group(nodes, by && !text_is(by, SPAN_TOPOLOGY) ? by : session->suite->fleet.topology);
    return nodes;
}

bool prepare_cases(Run *run, Session *session, Error **err)
{
    if (record_is_planned(run->record))
        return true;
    const Suite *suite = session->suite;
    json_auto_t *cases = json_array(), *later = json_object();
    EACH(const Workload, workload, suite->workloads) {
        if (workload->support)
            continue;
        g_autoptr(Pool) pool = pool_new();
        const GPtrArray *nodes = find_nodes(session, workload, pool, err);
        /* A dry run shows a later stage as it would be if every node were sound. */
        bool waits = stage_comes_later(suite, workload),
             optional = waits && text_is(workload->span.by, SPAN_TOPOLOGY);
        json_auto_t *unused = json_array();
        if (!nodes || (!cases_expand(suite, workload, nodes, waits && !session->dry ? unused : cases,
                                     optional ? NULL : err) &&
                       !optional))
            return false;
        if (waits)
            json_object_set_new(later, workload->name, json_array());
        EACH(const Node, node, waits ? nodes : NULL)
            json_array_append_new(json_object_get(later, workload->name), node_to_json(node));
    }
    return run_log(run,
                   json_pack("{ss sO sO*}", "event", "plan", "cases", cases, "fleet",
                             json_object_size(later) ? later : NULL),
                   false, err);
}

bool prepare_round(Run *run, Error **err)
{
    json_auto_t *cases = stages_next(run->record, err);
    return json_array_size(cases) &&
           run_log(run, json_pack("{ss sO}", "event", "round", "cases", cases), false, err);
}

static GPtrArray *next_members(const Session *session, Case *bench_case, Pool *pool, Error **err)
{
    return members_of(session->suite, &(Step){ .bench_case = bench_case, .number = bench_case->steps->len },
                      pool, err);
}

static bool log_facts(Run *run, const Case *bench_case, json_t *facts, Error **err)
{
    return json_object_size(facts) == 0 ||
           run_log(run, json_pack("{ss si sO}", "event", "facts", "case", bench_case->index, "facts", facts),
                   false, err);
}

static bool prepare_case(Run *run, Session *session, Case *bench_case, GHashTable *refusals, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) cause = NULL;
    json_auto_t *facts = json_object();
    const GPtrArray *members = next_members(session, bench_case, pool, &cause);
    EACH(const Member, member, members)
        if (!cause && member->copy == 0 && engine_accepts(session->engine, member, &cause))
            session->engine->prepare(session, member,
                                     member->support ? json_keep(pool, json_object()) : facts, &cause);
    if (interrupt_signal())
        return true;
    if (!cause && json_at(bench_case->facts, "digest") && bench_case->runs &&
        !json_equal(json_at(bench_case->facts, "digest"), json_at(facts, "digest"))) {
        error_set(&cause,
                  "its image has changed since the run began, so new samples would not belong with the old");
        error_hint(&cause, "restore %s, or start a new run", json_text_at(bench_case->facts, "digest"));
    }
    if (!cause)
        return log_facts(run, bench_case, facts, err);
    if (!members || !case_open_step(bench_case))
        return step_refuse(run, bench_case, cause, err);
    g_hash_table_insert(refusals, bench_case, g_steal_pointer(&cause));
    return true;
}

bool prepare_nodes(Run *run, Session *session, Error **err)
{
    const Engine *engine = session->engine;
    if (engine->setup && !engine->setup(session, err))
        return false;
    g_autoptr(Checkup) checkup = checkup_new();
    if (engine->survey)
        engine->survey(session, false, checkup);
    json_t *findings =
        check_before_run(run->record, run->dir, engine->cluster ? engine->cluster(session) : NULL, checkup);
    return run_log(run, json_pack("{ss so}", "event", "checks", "findings", findings), false, err);
}

bool prepare_work(Run *run, Session *session, GHashTable *refusals, Error **err)
{
    EACH(Case, bench_case, run->record->cases)
        if (!interrupt_signal() && case_wants_step(bench_case) &&
            !prepare_case(run, session, bench_case, refusals, err))
            return false;
    return true;
}

bool prepare_retire(Run *run, Session *session, Case *bench_case, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    json_auto_t *facts = json_object();
    const GPtrArray *members = session->engine->retire ? next_members(session, bench_case, pool, NULL) : NULL;
    EACH(const Member, member, members)
        if (member->copy == 0)
            session->engine->retire(session, member,
                                    member->support ? json_keep(pool, json_object()) : facts);
    return log_facts(run, bench_case, facts, err);
}
