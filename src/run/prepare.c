#include "run/prepare.h"

#include "base/os/descriptors.h"
#include "base/os/interrupt.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "check/check.h"
#include "fleet/retest.h"
#include "fleet/stages.h"
#include "fleet/teams.h"
#include "plan/cases.h"
#include "plan/plan.h"
#include "run/home.h"
#include "run/place.h"
#include "run/snapshots.h"
#include "run/step.h"

enum { LEAST_DESCRIPTORS = 8 };

bool prepare_session(Run *run, Session *session, Error **err)
{
    session->suite = run->record->suite;
    session->record = run->record;
    session->dir = run->dir;
    session->resumed = run->record->resumes->len;
    home_enter(run, session);
    if (!descriptors_reserve(LEAST_DESCRIPTORS, "a run", err))
        return false;
    if (!(session->engine = engine_find(session->suite->engine.type, err)) || !session_open(session, err) ||
        !place_check(session, err))
        return false;
    RunHome home = home_settle(run, session);
    json_t *event = json_pack("{ss so so}", "event", "engine", "facts", engine_facts_to_json(&session->facts),
                              "home", run_home_to_json(&home));
    return run_log(run, event, session->resumed, err);
}

enum { DRIVER_SECONDS = 60 }; /* eight GPUs without persistence mode take a while to wake */

static bool plan_workload(const Session *session, const Placement *placement, json_t *cases, json_t *later,
                          Error **err)
{
    const Suite *suite = session->suite;
    const Workload *workload = placement->needs.workload;
    const GPtrArray *nodes = survey_choose(session->survey, placement, err);
    if (!nodes)
        return error_prefix(err, "%s", workload->name);
    const char *by = workload->span.by;
    nodes_group(nodes, by && !text_is(by, SPAN_TOPOLOGY) ? by : suite->fleet.topology);
    guint chosen = nodes->len;
    nodes = retest_fit_nodes(suite, workload, nodes, session->survey->pool);
    if (nodes->len < chosen)
        session_say(session, "%s: leaving out %u of the partners, as out of service", workload->name,
                    chosen - nodes->len);
    nodes = stage_nodes_for(workload, nodes, session->survey->pool);
    if (nodes->len == 0 && workload->only_with)
        return true;
    /* A later stage is expanded here only to find its mistakes before anything has run. */
    bool waits = stage_comes_later(suite, workload), optional = waits && text_is(by, SPAN_TOPOLOGY);
    json_auto_t *unused = json_array();
    if (!cases_expand(suite, workload, nodes, waits ? unused : cases, optional ? NULL : err) && !optional)
        return false;
    if (!waits)
        return true;
    Needs needs = placement->needs;
    needs_settle(&needs, nodes);
    json_object_set_new(later, workload->name, json_array());
    EACH(const Node, node, nodes)
        json_array_append_new(json_object_get(later, workload->name), case_node_to_json(&needs, node, NULL));
    return true;
}

bool prepare_cases(Run *run, Session *session, Pool *pool, Error **err)
{
    bool planned = record_is_planned(run->record);
    SuiteNeeds *needs =
        planned ? suite_needs_of_run(pool, run->record) : suite_needs_new(pool, session->suite, NULL);
    const Survey *survey =
        session_survey(session, &(SurveyRequest){ session->dry ? SURVEY_DRY_RUN : SURVEY_RUN, DRIVER_SECONDS,
                                                  sysroot(), needs });
    if (planned) /* open steps may have results even if the nodes cannot be listed */
        return true;
    if (survey->failure) {
        error_copy(err, survey->failure);
        return false;
    }
    json_auto_t *cases = json_array(), *later = json_object();
    EACH(const Placement, placement, needs->placements)
        if (!plan_workload(session, placement, cases, later, err))
            return false;
    return run_log(run,
                   json_pack("{ss sO sO*}", "event", "plan", "cases", cases, "fleet",
                             json_object_size(later) ? later : NULL),
                   false, err);
}

/* Records the snapshot of each node that is down as refused, so that it is neither waited for nor silently
 * missing. An engine that has `reaches` does this itself, with a better reason. */
static bool refuse_down_nodes(Run *run, const Survey *survey, Error **err)
{
    static const Error down = { "its scheduler says that it is down or drained",
                                "reach it with the ssh engine" };
    EACH(Case, snapshot, run->record->snapshots)
        while (survey_node(survey, snapshot->node.name)->down && case_wants_step(snapshot))
            if (!step_refuse(run, snapshot, &down, err))
                return false;
    return true;
}

/* A run can leave the choice of node to the scheduler, but snapshots are only of nodes that were listed. */
static bool could_list_nodes(const Survey *survey, Error **err)
{
    EACH(const Finding, finding, survey->findings)
        if (survey->nodes->len == 0 && finding->layer == LAYER_ACCESS && finding->health == HEALTH_UNVERIFIED)
            return error_copy(err, &(Error){ (char *)finding->message, (char *)finding->hint });
    return true;
}

bool prepare_snapshots(Run *run, Session *session, SuiteNeeds *needs, Error **err)
{
    const Engine *engine = session->engine;
    const Survey *survey =
        session_survey(session, &(SurveyRequest){ SURVEY_RUN, DRIVER_SECONDS, sysroot(), needs });
    if (survey->failure)
        return error_copy(err, survey->failure);
    if (!could_list_nodes(survey, err))
        return false;
    EACH(const Placement, placement, needs->placements)
        if (!survey_choose(survey, placement, err))
            return false;
    return snapshots_plan_nodes(run, session, needs, err) &&
           (engine->reaches || refuse_down_nodes(run, survey, err)) &&
           (run->record->snapshots->len == 0 || !engine->setup || engine->setup(session, err));
}

bool prepare_round(Run *run, Error **err)
{
    json_auto_t *cases = stages_next(run->record, err);
    return json_array_size(cases) &&
           run_log(run, json_pack("{ss sO}", "event", "round", "cases", cases), false, err);
}

GPtrArray *prepare_members(const Session *session, const Step *step, Pool *pool, Error **err)
{
    const Case *bench_case = step->bench_case;
    bool fits = true;
    EACH(const Node, node, bench_case->team)
        fits =
            fits && (!session->engine->reaches || session->engine->reaches(session, bench_case, node, err));
    EACH(const Node, node, bench_case->team)
        if (fits && !bench_case->snapshot && case_measures_on(bench_case, node_index))
            fits = session_fits(session, &bench_case->needs, node, err);
    GPtrArray *members = members_of(session->suite, step, pool, fits ? err : NULL);
    EACH(const Member, member, members)
        fits = fits && engine_accepts(session->engine, member, err) &&
               (!member->support || session_fits(session, &member->needs, &member->node, err));
    return members;
}

static Step next_step(Case *bench_case)
{
    return (Step){ .bench_case = bench_case, .number = bench_case->steps->len };
}

static bool log_facts(Run *run, const Case *bench_case, const CaseFacts *facts, Error **err)
{
    json_t *known = case_facts_to_json(facts);
    if (bench_case->snapshot)
        json_decref(g_steal_pointer(&known));
    return !known ||
           run_log(run, json_pack("{ss si so}", "event", "facts", "case", bench_case->index, "facts", known),
                   false, err);
}

/* Returns a table from each image to the digest with which a case has been measured. */
static GHashTable *measured_digests(const Record *record)
{
    GHashTable *digests = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Case, bench_case, record->cases) {
        const CaseFacts *facts = &bench_case->facts;
        if (bench_case->runs && facts->digest && facts->image &&
            !g_hash_table_contains(digests, facts->image))
            g_hash_table_insert(digests, (void *)facts->image, (void *)facts->digest);
    }
    return digests;
}

/* The digest with which BENCH_CASE, or another case that names the same image, has been measured; or NULL. */
static const char *measured_digest(GHashTable *digests, const Case *bench_case, const CaseFacts *now)
{
    if (bench_case->runs && bench_case->facts.digest)
        return bench_case->facts.digest;
    /* An image that is pulled only on use has no digest yet. */
    return now->digest && now->image ? g_hash_table_lookup(digests, now->image) : NULL;
}

static bool prepare_case(Run *run, Session *session, Case *bench_case, GHashTable *digests,
                         GHashTable *refusals, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) cause = NULL;
    CaseFacts facts = { 0 }, unused = { 0 };
    Step step = next_step(bench_case);
    const GPtrArray *members = prepare_members(session, &step, pool, &cause);
    EACH(const Member, member, members)
        if (!cause && member->copy == 0)
            session->engine->prepare(session, member, member->support ? &unused : &facts, &cause);
    if (interrupt_signal())
        return true;
    const char *digest =
        !cause && !bench_case->snapshot ? measured_digest(digests, bench_case, &facts) : NULL;
    if (digest && !text_is(digest, facts.digest)) {
        error_set(&cause,
                  "its image has changed since the run began, so new samples would not belong with the old");
        error_hint(&cause, "restore %s, or start a new run", digest);
    }
    if (!cause)
        return log_facts(run, bench_case, &facts, err);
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
    g_autoptr(Pool) pool = pool_new();
    json_t *findings =
        run_findings_to_json(check_before_run(session->survey, suite_needs_of_run(pool, run->record)));
    secrets_mask_findings(run->secrets, findings);
    return run_log(run, json_pack("{ss so}", "event", "checks", "findings", findings), false, err);
}

bool prepare_work(Run *run, Session *session, const GPtrArray *cases, GHashTable *refusals, Error **err)
{
    g_autoptr(GHashTable) digests = measured_digests(run->record);
    EACH(Case, bench_case, cases)
        if (!interrupt_signal() && case_wants_step(bench_case) &&
            !prepare_case(run, session, bench_case, digests, refusals, err))
            return false;
    return true;
}

bool prepare_retire(Run *run, Session *session, Case *bench_case, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    CaseFacts facts = { 0 }, unused = { 0 };
    Step step = next_step(bench_case);
    const GPtrArray *members = session->engine->retire ? members_of(session->suite, &step, pool, NULL) : NULL;
    EACH(const Member, member, members)
        if (member->copy == 0)
            session->engine->retire(session, member, member->support ? &unused : &facts);
    return log_facts(run, bench_case, &facts, err);
}
