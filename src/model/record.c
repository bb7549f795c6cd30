#include "model/record.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/builtins.h"
#include "model/fault.h"
#include "model/names.h"
#include "model/pairing.h"
#include "model/safety.h"
#include "model/shortfall.h"

Record *record_new(const Suite *suite)
{
    Pool *pool = pool_new();
    Record *record = pool_alloc(pool, sizeof *record);
    *record = (Record){ .suite = suite,
                        .resumes = pool_array(pool),
                        .cases = pool_array(pool),
                        .snapshots = pool_array(pool),
                        .steps = pool_array(pool),
                        .pool = pool };
    return record;
}

void record_free(Record *record)
{
    if (!record)
        return;
    g_clear_pointer(&record->tuned, g_hash_table_unref);
    engine_facts_clear(&record->engine);
    EACH(Case, bench_case, record->cases)
        case_facts_clear(&bench_case->facts);
    EACH(Case, snapshot, record->snapshots)
        case_facts_clear(&snapshot->facts);
    pool_free(record->pool);
}

Step *case_open_step(const Case *bench_case)
{
    Step *last = case_last_step(bench_case);
    return last && !last->ended ? last : NULL;
}

static json_t *keep(Record *record, json_t *value)
{
    return json_keep(record->pool, json_incref(value));
}

/* The item of ARRAY whose index EVENT has under KEY. */
static void *numbered(const GPtrArray *array, const json_t *event, const char *key, Error **err)
{
    const json_t *number = json_at(event, key);
    if (json_is_integer(number) && json_integer_value(number) >= 0 && json_integer_value(number) < array->len)
        return array->pdata[json_integer_value(number)];
    error_set(err, "it refers to a %s that does not exist", key);
    return NULL;
}

static bool on_run(Record *record, json_t *event, Error **err)
{
    if (record->header.id || !json_text_at(event, "id"))
        return error_set(err, "it is a second or incomplete start of the run");
    record->header = run_header_from_json(keep(record, event));
    record->home = run_home_from_json(json_at(event, "home"));
    return true;
}

static bool on_resume(Record *record, json_t *event, G_GNUC_UNUSED Error **err)
{
    RunnerStart *start = pool_alloc(record->pool, sizeof *start);
    *start = runner_start_from_json(keep(record, event));
    g_ptr_array_add(record->resumes, start);
    record->halt = (Error){ 0 };
    record->ended = 0;
    EACH(Case, bench_case, record->cases)
        bench_case->blocked = false;
    return true;
}

static bool on_engine(Record *record, json_t *event, G_GNUC_UNUSED Error **err)
{
    engine_facts_clear(&record->engine);
    record->engine = engine_facts_from_json(json_at(event, "facts"));
    record->engine_opened = true;
    if (json_at(event, "home"))
        record->home = run_home_from_json(json_at(event, "home"));
    g_clear_pointer(&record->tuned, g_hash_table_unref);
    record->tuned = tuned_nodes_from_json(record->engine.tuned);
    return true;
}

/* Shortens VALUE so that it can still be told from the others among the VALUES of its parameter. The caller
 * frees it. */
static char *shorten_value(const char *value, const json_t *values)
{
    enum { LONGEST_VALUE = 60 };
    size_t differs_at = 0;
    if (strlen(value) > LONGEST_VALUE)
        EACH_JSON(other, values)
            differs_at = MAX(differs_at, names_shared_start(value, json_string_value(other) ?: ""));
    return differs_at ? name_shorten(value, LONGEST_VALUE, differs_at) : text_excerpt(value, LONGEST_VALUE);
}

char *case_label(const Case *bench_case, json_t *params)
{
    GString *label = g_string_new(bench_case->workload->name);
    const char *name;
    json_t *value;
    json_object_foreach(params, name, value) {
        g_autofree char *shown = shorten_value(json_string_value(value) ?: "",
                                               json_object_get(bench_case->workload->matrix, name));
        g_string_append_printf(label, " %s=%s", name, shown);
    }
    if (bench_case->retest && json_object_get(bench_case->workload->matrix, PARAM_RETEST))
        g_string_append_printf(label, " (retest %d)", bench_case->retest);
    if (nodes_chosen(&bench_case->workload->nodes) && bench_case->node.name)
        g_string_append_printf(label, " on %s", bench_case->node.name);
    if (bench_case->team->len == 2)
        g_string_append_printf(label, " and %s", ((Node *)bench_case->team->pdata[1])->name);
    else if (bench_case->team->len > 2)
        g_string_append_printf(label, " and %u more", bench_case->team->len - 1);
    return g_string_free(label, FALSE);
}

json_t *case_like_params(const Case *bench_case)
{
    json_t *params = json_copy(bench_case->params);
    if (bench_case->gpu >= 0)
        json_object_del(params, PARAM_GPU);
    if (bench_case->retest && !json_object_get(bench_case->workload->matrix, PARAM_RETEST))
        json_object_del(params, PARAM_RETEST);
    return params;
}

char *case_nodes(const Case *bench_case)
{
    GString *names = g_string_new(NULL);
    if (bench_case->node.name) {
        EACH(const Node, node, bench_case->team)
            g_string_append_printf(names, "%s%s", node_index ? " " : "", node->name);
    } else {
        EACH(const Step, step, bench_case->steps)
            EACH(const Attempt, attempt, step->attempts)
                if (attempt->node)
                    g_string_assign(names, attempt->node);
    }
    return g_string_free(names, FALSE);
}

static bool add_company(Record *record, Case *bench_case, const json_t *item)
{
    size_t i;
    json_t *each;
    g_ptr_array_add(bench_case->team, &bench_case->node);
    json_array_foreach(json_at(item, "others"), i, each) {
        Node *other = node_from_json(each, record->pool);
        g_ptr_array_add(bench_case->team, other);
        if (!other->name || !bench_case->node.name)
            return false;
    }
    json_array_foreach(json_at(item, "neighbours"), i, each) {
        const Workload *neighbour = suite_workload(record->suite, json_string_value(each));
        if (!neighbour)
            return false;
        bench_case->neighbours = bench_case->neighbours ? bench_case->neighbours : pool_array(record->pool);
        g_ptr_array_add(bench_case->neighbours, (void *)neighbour);
    }
    return true;
}

static int count_in(const char *text)
{
    long count = 0;
    if (text)
        count_parse(text, 0, G_MAXINT, &count, NULL);
    return (int)count;
}

/* A retest's round is among its parameters, unless the workload's own matrix has a key of that name. */
static void read_plan(Record *record, Case *bench_case, const json_t *item)
{
    const Workload *workload = bench_case->workload;
    bool taken = json_object_get(workload->matrix, PARAM_RETEST);
    bench_case->retest = count_in(json_text_at(taken ? item : bench_case->params, PARAM_RETEST));
    bench_case->gpu =
        workload->each_gpu == EACH_GPU_SINGLY ? count_in(json_text_at(bench_case->params, PARAM_GPU)) : -1;
    Needs *needs = &bench_case->needs;
    *needs = needs_of_case(workload, bench_case->params, record->pool);
    if (needs->each_gpu == EACH_GPU_AUTO) /* on the CPU it would have had the parameter device=cpu */
        needs->each_gpu = EACH_GPU_TOGETHER;
    needs->planned = node_offer(&bench_case->node);
    if (needs->each_gpu || needs->resources.gpus < 0)
        needs->gpus = MAX(MAX(1, needs->gpus), node_gpu_count(&bench_case->node));
}

static bool add_cases(Record *record, json_t *cases, Error **err)
{
    size_t i;
    json_t *item;
    json_array_foreach(keep(record, cases), i, item) {
        Case *bench_case = pool_alloc(record->pool, sizeof *bench_case);
        *bench_case = (Case){ .index = (int)record->cases->len,
                              .workload = suite_workload(record->suite, json_text_at(item, "workload")),
                              .params = json_at(item, "params"),
                              .node = *node_from_json(json_at(item, "target"), record->pool),
                              .team = pool_array(record->pool),
                              .steps = pool_array(record->pool),
                              .precision_check = pool_alloc(record->pool, sizeof(PrecisionCheck)),
                              .by_round = record->header.by_round && !record->header.imported };
        if (!bench_case->workload || !json_is_object(bench_case->params) ||
            !add_company(record, bench_case, item))
            return error_set(err, "case %zu is not of a workload in the suite, or lacks a node", i);
        read_plan(record, bench_case, item);
        bench_case->label = pool_keep(record->pool, case_label(bench_case, bench_case->params), g_free);
        g_ptr_array_add(record->cases, bench_case);
    }
    return true;
}

static void add_later_nodes(Record *record, json_t *by_workload)
{
    const char *name;
    json_t *list, *each;
    size_t i;
    record->later_nodes = pool_text_table(record->pool);
    json_object_foreach(keep(record, by_workload), name, list) {
        GPtrArray *nodes = pool_array(record->pool);
        json_array_foreach(list, i, each)
            g_ptr_array_add(nodes, node_from_json(each, record->pool));
        g_hash_table_insert(record->later_nodes, (void *)name, nodes);
    }
}

static bool on_plan(Record *record, json_t *event, Error **err)
{
    if (record_is_planned(record))
        return error_set(err, "the run was already planned");
    if (json_at(event, "fleet"))
        add_later_nodes(record, json_at(event, "fleet"));
    if (!add_cases(record, json_at(event, "cases"), err))
        return false;
    pairings_form(record);
    return true;
}

/* A failed finding bars the cases on its nodes, or every case if it names no node. Cases with an index below
 * FIRST are left as they are. */
static void bar_cases(Record *record, guint first)
{
    g_autoptr(GHashTable) by_node = g_hash_table_new(g_str_hash, g_str_equal);
    const Finding *everywhere = NULL;
    EACH(RunFinding, each, record->findings) {
        if (each->finding.health != HEALTH_FAIL || each->of_selection)
            continue;
        if (!everywhere && each->nodes->len == 0)
            everywhere = &each->finding;
        EACH(char, name, each->nodes)
            if (!g_hash_table_contains(by_node, name))
                g_hash_table_insert(by_node, name, &each->finding);
    }
    for (guint i = first; i < record->cases->len; i++) {
        Case *bench_case = record->cases->pdata[i];
        bench_case->barred = everywhere;
        EACH(const Node, own, bench_case->team)
            if (!bench_case->barred && own->name)
                bench_case->barred = g_hash_table_lookup(by_node, own->name);
    }
}

static bool on_checks(Record *record, json_t *event, G_GNUC_UNUSED Error **err)
{
    record->findings = run_findings_from_json(keep(record, json_at(event, "findings")), record->pool);
    bar_cases(record, 0);
    return true;
}

static bool on_round(Record *record, json_t *event, Error **err)
{
    guint known = record->cases->len;
    bool added = add_cases(record, json_at(event, "cases"), err);
    bar_cases(record, known);
    return added;
}

static bool on_snapshots(Record *record, json_t *event, Error **err)
{
    Pool *pool = record->pool;
    SnapshotCase *snapshot = pool_alloc(pool, sizeof *snapshot);
    *snapshot = (SnapshotCase){
        text_is(json_text_at(event, "when"), moment_names[MOMENT_AFTER]) ? MOMENT_AFTER : MOMENT_BEFORE,
        json_is_true(json_at(event, "elevated")),
    };
    size_t i;
    json_t *item;
    json_array_foreach(keep(record, json_at(event, "nodes")), i, item) {
        const Workload *model = suite_workload(record->suite, json_text_at(item, "like"));
        const Node *node = node_from_json(json_at(item, "target"), pool);
        if (!model || !node->name)
            return error_set(err, "snapshot %zu is not like a workload in the suite, or lacks a node", i);
        Case *bench_case = pool_alloc(pool, sizeof *bench_case);
        *bench_case = (Case){ (int)record->snapshots->len,
                              snapshot,
                              snapshot_workload(model, snapshot, json_is_true(json_at(item, "gpus")), pool),
                              json_keep(pool, json_object()),
                              .node = *node,
                              .team = pool_array(pool),
                              .steps = pool_array(pool) };
        g_ptr_array_add(bench_case->team, &bench_case->node);
        read_plan(record, bench_case, item);
        bench_case->label = pool_keep(pool, case_label(bench_case, bench_case->params), g_free);
        g_ptr_array_add(record->snapshots, bench_case);
    }
    return true;
}

static bool on_facts(Record *record, json_t *event, Error **err)
{
    Case *bench_case = numbered(record->cases, event, "case", err);
    if (bench_case)
        case_facts_update(&bench_case->facts, json_at(event, "facts"));
    return bench_case;
}

static bool on_start(Record *record, json_t *event, Error **err)
{
    Case *bench_case = json_at(event, "snapshot") ? numbered(record->snapshots, event, "snapshot", err)
                                                  : numbered(record->cases, event, "case", err);
    if (!bench_case)
        return false;
    if (case_open_step(bench_case) || json_figure_at(event, "step") != record->steps->len)
        return error_set(err, "a step starts out of turn");
    Step *step = pool_alloc(record->pool, sizeof *step);
    *step = (Step){ .id = record->steps->len,
                    .number = bench_case->steps->len,
                    .bench_case = bench_case,
                    .warmup = json_is_true(json_at(event, "warmup")),
                    .attempts = pool_array(record->pool) };
    g_ptr_array_add(record->steps, step);
    g_ptr_array_add(bench_case->steps, step);
    return true;
}

/* The attempt with the highest severity decides its step's outcome. A failure comes first, and the planned
 * stop of a supporting member does not count at all. */
static int severity(const Attempt *attempt)
{
    if (attempt->outcome == OUTCOME_OK || attempt->outcome == OUTCOME_STOPPED)
        return attempt->outcome == OUTCOME_STOPPED && !attempt->beside;
    return outcome_is_failure(attempt->outcome) ? 4 : attempt->outcome == OUTCOME_UNSTARTED ? 3 : 2;
}

/* A slowdown or a paired ratio means nothing unless both of its sides ran on one node. */
static void keep_to_node(Record *record, const Case *first, const char *node)
{
    if (!node || first->node.name || first->chosen_node)
        return;
    if (first->pairing)
        EACH(Case, bench_case, first->pairing->cases)
            bench_case->chosen_node = node;
    else if (workload_interferes(record->suite, first->workload))
        EACH(Case, bench_case, record->cases)
            if (!bench_case->node.name && workload_interferes(record->suite, bench_case->workload))
                bench_case->chosen_node = node;
}

/* Makes a failure whose fault is known the cause of its step, since the other failures may only follow from
 * it. If one rank cannot start, the others give up as if their network had failed, so among ranks a fault of
 * the set-up takes precedence. */
static Fault find_fault(const Record *record, Step *step)
{
    Fault first = workload_has_ranks(step->bench_case->workload) ? FAULT_SETUP : FAULT_PROVEN,
          found = FAULT_UNKNOWN;
    EACH(const Attempt, attempt, step->attempts) {
        Fault fault = fault_of(record, step->bench_case, attempt);
        if (fault && (!found || (fault == first && found != first))) {
            found = fault;
            step->cause = attempt;
        }
    }
    return found;
}

/* Ends the step of a snapshot. The rules for measurements do not apply, and an attempt that could not start
 * counts as a failure. */
static bool end_snapshot(Record *record, Step *step, const json_t *attempts, Error **err)
{
    Attempt *attempt = pool_keep(record->pool, attempt_from_json(json_array_get(attempts, 0), err),
                                 (GDestroyNotify)attempt_free);
    if (!attempt)
        return false;
    g_ptr_array_add(step->attempts, attempt);
    step->ended = true;
    step->outcome = attempt->outcome;
    step->cause = attempt->outcome == OUTCOME_OK ? NULL : attempt;
    step->bench_case->runs += step->outcome == OUTCOME_OK;
    step->bench_case->failures += outcome_is_failure(step->outcome) || step->outcome == OUTCOME_UNSTARTED;
    return true;
}

static int revision_of(const Attempt *attempt)
{
    return MAX(attempt->revision, FIRST_REVISION);
}

/* Keeps a case's samples to one revision, by marking an attempt of any other as not started. Returns whether
 * it did so. */
static bool refuse_other_revision(const Case *bench_case, Attempt *attempt)
{
    if (attempt->outcome != OUTCOME_OK || !bench_case->revision ||
        revision_of(attempt) == bench_case->revision)
        return false;
    attempt_fail(attempt, OUTCOME_UNSTARTED,
                 "it ran revision %d of the workload, but its earlier samples are from revision %d",
                 revision_of(attempt), bench_case->revision);
    attempt_hint(attempt,
                 "resume it with the seatrial-workload or the image that it began with, or start a new run");
    return true;
}

static bool on_step(Record *record, json_t *event, Error **err)
{
    Step *step = numbered(record->steps, event, "step", err);
    if (!step)
        return false;
    if (step->ended || json_array_size(json_at(event, "attempts")) == 0)
        return error_set(err, "a step ends twice, or without an attempt");
    if (step->bench_case->snapshot)
        return end_snapshot(record, step, json_at(event, "attempts"), err);
    size_t i;
    json_t *item;
    bool any_overruled = false, any_ok = false, other_revision = false;
    const char *first_node = NULL;
    int revision = FIRST_REVISION;
    json_array_foreach(json_at(event, "attempts"), i, item) {
        Attempt *attempt =
            pool_keep(record->pool, attempt_from_json(item, err), (GDestroyNotify)attempt_free);
        if (!attempt)
            return false;
        any_overruled |= safety_apply(record, step->bench_case, attempt);
        g_autoptr(Error) lack = NULL;
        if (shortfall_of(record, step, attempt, &lack) == SHORTFALL_DISQUALIFIES)
            attempt_fail_with(attempt, OUTCOME_UNSTARTED, lack);
        if (i == 0) { /* of several ranks, only the first has a summary */
            first_node = attempt->node;
            revision = revision_of(attempt);
            other_revision = refuse_other_revision(step->bench_case, attempt);
        }
        any_ok |= attempt->outcome == OUTCOME_OK;
        g_ptr_array_add(step->attempts, attempt);
        if (severity(attempt) > (step->cause ? severity(step->cause) : 0))
            step->cause = attempt;
    }
    Fault fault = find_fault(record, step);
    step->ended = true;
    step->outcome = step->cause ? step->cause->outcome : OUTCOME_OK;
    step->seconds = json_number_value(json_at(event, "seconds"));

    Case *bench_case = step->bench_case;
    /* What an overruled attempt says of itself, such as which device it used, is not to be believed. */
    if ((any_ok || !any_overruled) && !other_revision)
        case_facts_update(&bench_case->facts, json_at(event, "facts"));
    bench_case->seconds += step->seconds;
    if (step->outcome == OUTCOME_OK) {
        ++*(step->warmup ? &bench_case->warmups : &bench_case->runs);
        keep_to_node(record, bench_case, first_node);
    }
    if (step_counts(step))
        bench_case->revision = revision;
    bool had_failed = case_out_of_retries(bench_case);
    bench_case->blocked = step->outcome == OUTCOME_UNSTARTED || fault == FAULT_SETUP;
    bench_case->failures += outcome_is_failure(step->outcome) && fault != FAULT_SETUP;
    if (fault == FAULT_PROVEN && !bench_case->disproved)
        bench_case->disproved = step;
    record->failed_cases += !had_failed && case_out_of_retries(bench_case);
    return true;
}

/* Paired cases must end with the same number of runs, even if the run was cut short within a round. */
static bool on_more(Record *record, json_t *event, Error **err)
{
    json_int_t more = json_integer_value(json_at(event, "runs"));
    if (more < 1 || more > G_MAXINT)
        return error_set(err, "it adds no runs");
    EACH(Case, bench_case, record->cases) {
        const Pairing *pairing = bench_case->pairing;
        const Repeat *repeat =
            &(pairing && pairing->base ? pairing->base : bench_case)->workload->policy.repeat;
        long runs = MAX(MAX(bench_case->runs, bench_case->wanted_runs), MAX(repeat->runs, repeat->min));
        EACH(const Case, other, pairing ? pairing->cases : NULL)
            runs = MAX(runs, other->runs);
        bench_case->wanted_runs = runs + more;
    }
    record->added_runs += more;
    record->ended = 0;
    return true;
}

static bool on_halt(Record *record, json_t *event, G_GNUC_UNUSED Error **err)
{
    record->halt = (Error){ pool_text(record->pool, json_text_at(event, "message") ?: "?"),
                            pool_text(record->pool, json_text_at(event, "hint")) };
    return true;
}

static bool on_end(Record *record, json_t *event, G_GNUC_UNUSED Error **err)
{
    record->ended = json_number_value(json_at(event, "ended"));
    return true;
}

bool record_apply(Record *record, json_t *event, Error **err)
{
    static const struct {
        const char *name;
        bool (*apply)(Record *record, json_t *event, Error **err);
    } kinds[] = {
        { "step", on_step },     { "start", on_start },   { "run", on_run },
        { "resume", on_resume }, { "engine", on_engine }, { "plan", on_plan },
        { "checks", on_checks }, { "facts", on_facts },   { "halt", on_halt },
        { "end", on_end },       { "round", on_round },   { "snapshots", on_snapshots },
        { "more", on_more },
    };
    const char *name = json_text_at(event, "event");
    if (!record->header.id && !text_is(name, "run"))
        return error_set(err, "it does not begin with the start of a run");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (text_is(kinds[i].name, name))
            return kinds[i].apply(record, event, err);
    return error_set(err, "it has an unknown event");
}

const Breakdown *case_breakdown(const Case *bench_case)
{
    const Breakdown *latest = NULL;
    EACH(const Step, step, bench_case->steps)
        if (step_counts(step) && step->attempts->len)
            latest = ((Attempt *)step->attempts->pdata[0])->breakdown;
    return latest;
}
