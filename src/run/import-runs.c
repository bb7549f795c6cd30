#include "run/import-runs.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "run/health.h"
#include "run/import-files.h"
#include "run/saved.h"
#include "suite/load.h"

typedef struct {
    const char *dir;
    const char *hardware; /* the CPU model, if the node was the runner's own machine */
} SourceRun;

struct JoinedRuns {
    GPtrArray *sources; /* of SourceRun */
    Suite *suite;
    const char *first;    /* the directory of the run that the others are compared with */
    json_t *shared;       /* the first run's suite, as work_of gives it */
    const char *version;  /* of the seatrial that made the first run */
    bool gpus;            /* some node of the first run has a GPU */
    const char *left_out; /* by --only, or NULL */
    GHashTable *homes;    /* the SourceRun of each node, by its name */
    json_t *later_nodes;  /* by workload, as in the event "plan" */
    json_t *teamed;       /* the set of workloads of which some run has a case */
    json_t *findings;     /* by their text, each with all the nodes that have it */
    json_t *tuned;
    const char *unrestored;
    Pool *pool;
};

/* Returns the suite without the settings that say where it ran. */
static json_t *work_of(const Suite *suite)
{
    json_t *work = json_deep_copy(suite->resolved), *workload;
    const char *name;
    json_object_del(work, "name");
    json_object_del(work, "description");
    json_object_set_new(work, "engine", json_pack("{ss}", "type", suite->engine.type));
    json_object_foreach(json_at(work, "workloads"), name, workload)
        json_object_del(workload, "nodes");
    return work;
}

/* The dotted path of the first key in which two values differ. */
static char *difference(json_t *one, json_t *other)
{
    json_t *pair[] = { one, other }, *value;
    const char *key;
    for (int i = 0; i < 2 && json_is_object(one) && json_is_object(other); i++)
        json_object_foreach(pair[i], key, value)
            if (!json_equal(value, json_object_get(pair[!i], key))) {
                g_autofree char *rest = difference(value, json_object_get(pair[!i], key));
                return g_strconcat(key, rest ? "." : NULL, rest, NULL);
            }
    return NULL;
}

static bool check_alone(const Record *record, const char *dir, Error **err)
{
    if (record->header.imported || record->header.hep_score ||
        json_at(record->suite->resolved, "interference")) {
        error_set(err, "%s is %s, which cannot be part of a fleet", dir,
                  record->header.imported    ? "an import"
                  : record->header.hep_score ? "hep-score's run"
                                             : "a study of interference");
        return error_hint(err, "give directories that `seatrial run` wrote for a suite of workloads");
    }
    if (!record->ended || record->halt.message || !record->cases->len) {
        error_set(err, "the run in %s is unfinished", dir);
        return error_hint(err, "finish it with `seatrial resume`, or leave it out");
    }
    EACH(const Case, bench_case, record->cases)
        if (!bench_case->node.name) {
            error_set(err, "in %s a scheduler chose the nodes, so its results belong to no one node", dir);
            return error_hint(err, "run the suite with `seatrial run --nodes`");
        }
    return true;
}

static bool has_gpus(const Record *record)
{
    EACH(const Case, bench_case, record->cases)
        EACH(const Node, node, bench_case->team)
            if (node->gpus.present > 0)
                return true;
    return false;
}

static bool check_alike(JoinedRuns *joined, const Record *record, const char *dir, Error **err)
{
    json_auto_t *work = work_of(record->suite);
    const char *version = record->header.start.version;
    if (!joined->shared) {
        joined->shared = json_keep(joined->pool, json_incref(work));
        joined->version = pool_text(joined->pool, version);
        joined->first = dir;
        joined->gpus = has_gpus(record);
    }
    g_autofree char *key = difference(joined->shared, work);
    if (key) {
        error_set(err, "the suites of %s and %s differ in %s", joined->first, dir, key);
        return error_hint(err, "nodes are peers only if they did the same work: import each kind by itself");
    }
    /* Tested by itself, a node that has lost all its GPUs passes as if it never had any. */
    if (has_gpus(record) != joined->gpus) {
        error_set(err, "the run in %s found GPUs, and that in %s found none",
                  joined->gpus ? joined->first : dir, joined->gpus ? dir : joined->first);
        return error_hint(err, "find out why they are missing, or import each kind of node by itself");
    }
    EACH(const Workload, workload, record->suite->workloads)
        if (workload->builtin && !text_is(version, joined->version)) {
            error_set(err, "%s and %s ran the builtins of different releases of seatrial", joined->first,
                      dir);
            return error_hint(err, "run the suite with one release on every node");
        }
    return true;
}

/* Refuses a second run of one node. The later run could hide what the earlier found, or the node could become
 * its own peer. */
static bool claim_nodes(JoinedRuns *joined, const Record *record, SourceRun *source, json_t *names,
                        Error **err)
{
    EACH(const Case, bench_case, record->cases)
        EACH(const Node, node, bench_case->team) {
            const SourceRun *home = g_hash_table_lookup(joined->homes, node->name);
            if (home && home != source) {
                error_set(err, "%s and %s are both runs of the node '%s'", home->dir, source->dir,
                          node->name);
                return error_hint(err,
                                  "give one run of each node; `seatrial compare` compares two of the same");
            }
            if (!home) {
                g_hash_table_insert(joined->homes, pool_text(joined->pool, node->name), source);
                json_array_append_new(names, json_text(node->name));
            }
            json_object_set_new(joined->teamed, bench_case->workload->name, json_true());
        }
    return true;
}

/* A finding that names no node was about all those of its run, which are NAMES. */
static void add_findings(JoinedRuns *joined, const Record *record, json_t *names)
{
    json_auto_t *findings = run_findings_to_json(record->findings);
    EACH_JSON(finding, findings) {
        json_auto_t *nodes =
            json_incref(json_array_size(json_at(finding, "nodes")) ? json_at(finding, "nodes") : names);
        json_object_set_new(finding, "nodes", json_array());
        g_autofree char *key = json_format(finding, STYLE_SORTED);
        if (!json_object_get(joined->findings, key))
            json_object_set(joined->findings, key, finding);
        json_array_extend(json_at(json_object_get(joined->findings, key), "nodes"), nodes);
    }
}

static void describe_node(json_t *node, const SourceRun *source)
{
    if (source->hardware && json_is_object(node) && !json_at(node, "hardware"))
        json_object_set_new(node, "hardware", json_text(source->hardware));
}

static bool add_later_nodes(JoinedRuns *joined, const SourceRun *source, Error **err)
{
    g_autoptr(Journal) journal = journal_open(source->dir, JOURNAL_READ, err);
    for (json_t *next; journal && (next = journal_next(journal, err));) {
        json_auto_t *event = next;
        const char *name;
        json_t *nodes;
        if (!text_is(json_text_at(event, "event"), "plan"))
            continue;
        json_object_foreach(json_at(event, "fleet"), name, nodes) {
            EACH_JSON(node, nodes)
                describe_node(node, source);
            if (!json_object_get(joined->later_nodes, name))
                json_object_set_new(joined->later_nodes, name, json_array());
            json_array_extend(json_object_get(joined->later_nodes, name), nodes);
        }
        break;
    }
    return !*err;
}

static bool add_source(JoinedRuns *joined, const Suite *suite, SourceRun *source, Error **err)
{
    g_autoptr(Run) run = run_open(source->dir, suite, RUN_READ, err);
    json_auto_t *names = json_array();
    if (!run || !check_alone(run->record, source->dir, err) ||
        !check_alike(joined, run->record, source->dir, err) ||
        !claim_nodes(joined, run->record, source, names, err))
        return false;
    const Record *record = run->record;
    if (!record->engine.place)
        source->hardware = pool_text(joined->pool, record->header.start.host.cpu_model);
    if (record->header.partial)
        joined->left_out = pool_text(joined->pool, record->header.left_out ?: "some workloads");
    if (record->engine.tuned)
        json_object_update(joined->tuned, record->engine.tuned);
    joined->unrestored = joined->unrestored ?: record->engine.unrestored;
    add_findings(joined, record, names);
    return add_later_nodes(joined, source, err);
}

/* The suite is loaded through suite_reload, which skips the checks, since the files that it names need not be
 * on this machine. */
static Suite *fleet_suite(const Suite *model, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    json_auto_t *tree = json_deep_copy(model->resolved);
    const char *name;
    json_t *workload;
    json_object_foreach(json_at(tree, "workloads"), name, workload)
        json_object_del(workload, "nodes");
    if (!model->fleet.enabled)
        json_object_set_new(tree, "fleet", json_pack("{sb}", "enabled", true));
    g_autofree char *path = NULL, *text = json_format(tree, STYLE_COMPACT);
    auto_fd int fd = g_file_open_tmp("seatrial-XXXXXX.json", &path, NULL);
    Suite *suite = NULL;
    if (fd >= 0 && file_write_all(fd, text, strlen(text))) {
        suite = suite_reload(path, model->dir, problems);
    } else {
        error_errno(&err, "cannot write a file in %s", g_get_tmp_dir());
        error_hint(&err, "set TMPDIR to a directory that you can write in");
        problems_add_error(problems, err);
    }
    if (fd >= 0)
        unlink(path);
    return suite;
}

JoinedRuns *joined_runs_read(const GPtrArray *dirs, Pool *pool, Problems *problems)
{
    JoinedRuns *joined = pool_alloc(pool, sizeof *joined);
    *joined = (JoinedRuns){ .sources = pool_array(pool),
                            .homes = pool_text_table(pool),
                            .later_nodes = json_keep(pool, json_object()),
                            .teamed = json_keep(pool, json_object()),
                            .findings = json_keep(pool, json_object()),
                            .tuned = json_keep(pool, json_object()),
                            .pool = pool };
    /* All the suites are loaded first, because loading fails once PROBLEMS has any error. */
    g_autoptr(Pool) scratch = pool_new();
    GPtrArray *suites = pool_array(scratch);
    EACH(const char, dir, dirs)
        g_ptr_array_add(suites,
                        pool_keep(scratch, run_read_suite(dir, problems), (GDestroyNotify)suite_free));
    if (problems->errors)
        return NULL;
    EACH(const Suite, suite, suites) {
        g_autoptr(Error) err = NULL;
        SourceRun *source = pool_alloc(pool, sizeof *source);
        source->dir = dirs->pdata[suite_index];
        if (add_source(joined, suite, source, &err))
            g_ptr_array_add(joined->sources, source);
        else
            problems_add_error(problems, err);
    }
    if (!problems->errors)
        joined->suite = pool_keep(pool, fleet_suite(suites->pdata[0], problems), (GDestroyNotify)suite_free);
    if (!joined->suite)
        return NULL;
    joined->suite->left_out = joined->left_out;
    return joined;
}

const Suite *joined_runs_suite(const JoinedRuns *joined)
{
    return joined->suite;
}

/* What the new record already has when a run's events begin. */
typedef struct {
    guint number; /* of the run, from 1 */
    guint cases, snapshots, steps;
} Offsets;

static void shift(json_t *event, const char *key, guint offset)
{
    if (json_is_integer(json_at(event, key)))
        json_object_set_new(event, key, json_integer(json_integer_value(json_at(event, key)) + offset));
}

static void move_path(json_t *attempt, const char *key, guint number)
{
    g_autofree char *path =
        json_text_at(attempt, key) ? import_path(json_text_at(attempt, key), number) : NULL;
    if (path)
        json_object_set_new(attempt, key, json_text(path));
}

/* Renumbers EVENT for the new journal, and returns whether that journal should have it. */
static bool adapt(json_t *event, const SourceRun *source, Offsets offsets)
{
    if (text_is(json_text_at(event, "event"), "plan")) {
        json_object_set_new(event, "event", json_string("round"));
        json_object_del(event, "fleet");
    }
    shift(event, "case", offsets.cases);
    shift(event, "snapshot", offsets.snapshots);
    shift(event, "step", offsets.steps);
    EACH_JSON(item, json_at(event, "cases") ?: json_at(event, "nodes"))
        describe_node(json_at(item, "target"), source);
    EACH_JSON(attempt, json_at(event, "attempts")) {
        move_path(attempt, "log", offsets.number);
        move_path(attempt, "results", offsets.number);
    }
    return g_strv_contains(WORDS("round", "snapshots", "facts", "start", "step"),
                           json_text_at(event, "event") ?: "");
}

static bool replay(Run *run, const SourceRun *source, guint number, Error **err)
{
    const Record *record = run->record;
    Offsets offsets = { number, record->cases->len, record->snapshots->len, record->steps->len };
    g_autoptr(Journal) journal = journal_open(source->dir, JOURNAL_READ, err);
    for (json_t *next; journal && (next = journal_next(journal, err));) {
        json_auto_t *event = next;
        if (adapt(event, source, offsets) && !run_log(run, json_incref(event), false, err))
            return journal_blame(journal, err);
    }
    return !*err;
}

/* Leaves out a multi-node stage for which every run had too few nodes. If its nodes were listed, none would
 * be accepted without passing it. */
static json_t *later_nodes_of(const JoinedRuns *joined)
{
    json_t *later = json_copy(joined->later_nodes);
    EACH(const Workload, workload, joined->suite->workloads)
        if (workload->only_with && spans(&workload->span) && !json_object_get(joined->teamed, workload->name))
            json_object_del(later, workload->name);
    return later;
}

bool joined_runs_record(const JoinedRuns *joined, Run *run, Error **err)
{
    guint count = joined->sources->len;
    g_autoptr(GPtrArray) dirs = words_new();
    EACH(const SourceRun, source, joined->sources)
        words_add(dirs, source->dir, NULL);
    g_autofree char *place = g_strdup_printf("%u run%s", count, plural(count));
    EngineFacts facts = { .place = place,
                          .imported = (char **)words_end(dirs),
                          .tuned = json_object_size(joined->tuned) ? joined->tuned : NULL,
                          .unrestored = joined->unrestored };
    json_auto_t *findings = json_array();
    const char *key;
    json_t *finding;
    json_object_foreach(joined->findings, key, finding)
        json_array_append(findings, finding);
    if (!run_log_engine(run, &facts, false, err) ||
        !run_log(run, json_pack("{ss s[] so}", "event", "plan", "cases", "fleet", later_nodes_of(joined)),
                 false, err))
        return false;
    EACH(const SourceRun, source, joined->sources)
        if (!import_files(source->dir, run->dir, source_index + 1, err) ||
            !replay(run, source, source_index + 1, err))
            return false;
    if (!run_log(run, json_pack("{ss sO}", "event", "checks", "findings", findings), false, err) ||
        !run_log(run, json_pack("{ss sf}", "event", "end", "ended", clock_date()), true, err))
        return false;
    run_judge_health(run);
    return true;
}
