/* A dry run: the same planning, with no directory and nothing started. */
#include "fleet/stages.h"
#include "run/prepare.h"

static json_t *describe_case(const Run *run, Session *session, Case *bench_case)
{
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    const GPtrArray *members =
        prepare_members(session, &(Step){ .id = bench_case->index, .bench_case = bench_case }, pool, &err);
    json_t *launches = json_array();
    EACH(const Member, member, members)
        if (!err)
            json_array_append_new(launches, session->engine->describe(session, member, &err));
    secrets_mask_error(run->secrets, err);
    const json_t *settings =
        json_object_get(json_at(session->suite->resolved, "workloads"), bench_case->workload->name);
    return json_pack("{so ss sO sO sO so so so}", "case", json_text(bench_case->label), "workload",
                     bench_case->workload->name, "params", bench_case->params, "repeat",
                     json_at(settings, "repeat"), "timeout", json_at(settings, "timeout"), "members",
                     launches, "error", json_text(err ? err->message : NULL), "hint",
                     json_text(err ? err->hint : NULL));
}

static bool plan_later_stages(Run *run, Error **err)
{
    json_auto_t *cases = stages_foresee(run->record, err);
    return cases && (json_array_size(cases) == 0 ||
                     run_log(run, json_pack("{ss sO}", "event", "round", "cases", cases), false, err));
}

json_t *run_describe(const Suite *suite, double *seconds, Error **err)
{
    g_autoptr(Run) run = g_new0(Run, 1);
    *run = (Run){ .dir = g_strdup("/RUN"), .record = record_new(suite), .secrets = secrets_new(suite) };
    g_autoptr(Pool) pool = pool_new();
    Session session = { .dry = true };
    json_t *cases = NULL;
    if (run_log(run, json_pack("{ss ss}", "event", "run", "id", "dryrun"), false, err) &&
        prepare_session(run, &session, err) && prepare_cases(run, &session, pool, err) &&
        plan_later_stages(run, err)) {
        *seconds = plan_estimate(run->record).seconds;
        cases = json_array();
        EACH(Case, bench_case, run->record->cases)
            json_array_append_new(cases, describe_case(run, &session, bench_case));
    }
    session_close(&session);
    if (err)
        secrets_mask_error(run->secrets, *err);
    return cases;
}
