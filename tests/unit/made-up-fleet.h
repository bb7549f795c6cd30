/* Puts a made-up fleet through the real plan, stages and judge. Only the measurements are made up. */
#pragma once

#include "base/text.h"
#include "fleet/fleet.h"
#include "fleet/retest.h"
#include "fleet/stages.h"
#include "model/answers.h"
#include "plan/cases.h"
#include "random.h"
#include "suite/load.h"

enum { MOST_NODES = 1024, USUAL_RACK = 16, USUAL_CPUS = 64 };

/* A loss is the share of its speed that a faulty part lacks. */
typedef struct {
    double loss, nic_loss;
    int link_to; /* the node, counted from 1, to which its link has LINK_LOSS */
    double link_loss;
    int exit_code, team_exit_code; /* of its cases alone, and of its teams */
    bool starved, cordoned;
    int cpus; /* 0 for the usual number */
    double memory;
    const char *model;
} MadeUpNode;

typedef struct {
    int count, rack_size;
    int gpus;                                  /* of each node */
    const char *settings;                      /* of `fleet:` */
    const char *alone, *pairs, *racks, *whole; /* of each workload's metric */
    const char *program;                       /* in place of a command */
    bool bare; /* its nodes are seen without a scheduler: in other words, by thread, and in no rack */
    MadeUpNode nodes[MOST_NODES];
    double uplink_loss[MOST_NODES], switch_loss[MOST_NODES]; /* by rack; a switch slows only its whole rack */
    double spine_loss, whole_loss;
    double noise, tail; /* a normal part, and the mean of an exponential one that only slows */
    /* What came of it: */
    int pair_rounds;
    const Result *result;
} MadeUpFleet;

/* A healthy all-reduce over many nodes is well below that of two. */
#define PAIR_SPEED 470.0
#define RACK_SPEED 360.0
#define WHOLE_SPEED 290.0

static inline int number_of(const Node *node)
{
    return (int)g_ascii_strtoll(node->name + 1, NULL, 10);
}

static inline int rack_of(const MadeUpFleet *fleet, int node)
{
    return node / (fleet->rack_size ?: USUAL_RACK);
}

/* A team is as slow as the worst part that it uses. */
static inline double true_speed(const MadeUpFleet *fleet, const Case *bench_case)
{
    int first = number_of(&bench_case->node);
    const Span *span = &bench_case->workload->span;
    if (!spans(span))
        return 100 * (1 - fleet->nodes[first].loss);
    bool member[MOST_NODES + 1] = { false }, crosses = false;
    EACH(const Node, node, bench_case->team) {
        member[number_of(node) + 1] = true;
        crosses |= rack_of(fleet, number_of(node)) != rack_of(fleet, first);
    }
    double loss = span->by          ? fleet->switch_loss[rack_of(fleet, first)]
                  : span->nodes < 0 ? fleet->whole_loss
                                    : 0;
    EACH(const Node, node, bench_case->team) {
        const MadeUpNode *own = &fleet->nodes[number_of(node)];
        loss = fmax(loss, fmax(own->nic_loss, member[own->link_to] ? own->link_loss : 0));
        if (crosses)
            loss = fmax(loss, fmax(fleet->spine_loss, fleet->uplink_loss[rack_of(fleet, number_of(node))]));
    }
    return (1 - loss) * (bench_case->team->len == 2 ? PAIR_SPEED : span->by ? RACK_SPEED : WHOLE_SPEED);
}

static inline void apply(Record *record, json_t *event)
{
    g_assert_true(record_apply(record, event, NULL));
    json_decref(event);
}

static inline void measure(const MadeUpFleet *fleet, Record *record, const Case *bench_case, GRand *random)
{
    int step = (int)record->steps->len, code = 0;
    bool starved = false;
    EACH(const Node, node, bench_case->team) {
        const MadeUpNode *own = &fleet->nodes[number_of(node)];
        code = code ?: bench_case->team->len == 1 ? own->exit_code : own->team_exit_code;
        starved |= own->starved;
    }
    double noise = fleet->noise * random_normal(random) + fleet->tail * log(1 - g_rand_double(random));
    json_t *attempt =
        code ? json_pack("{ss si ss}", "outcome", "failed", "exit_code", code, "reason", "it died")
             : json_pack("{ss si s{sf}}", "outcome", "ok", "exit_code", 0, "metrics", "rate",
                         true_speed(fleet, bench_case) * (1 + noise));
    if (starved)
        json_object_set_new(attempt, "notes",
                            json_pack("{s{si si si si}}", "telemetry", "seconds", 10, "cpus", 32,
                                      "machine_cpus", 64, "machine_cpus_total", 64));
    apply(record, json_pack("{ss si si}", "event", "start", "step", step, "case", bench_case->index));
    apply(record, json_pack("{ss si s[o]}", "event", "step", "step", step, "attempts", attempt));
}

static inline const Suite *suite_from_tree(YamlNode *root, Pool *pool)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) owned = root;
    Suite *suite = suite_from_node(owned, "/", NULL, problems);
    g_assert_nonnull(suite);
    return pool_keep(pool, suite, (GDestroyNotify)suite_free);
}

/* Every case has one run, so that no median hides the noise. */
static inline const Suite *suite_of(const MadeUpFleet *fleet, Pool *pool)
{
    const char *text =
        pool_printf(pool,
                    "{fleet: {%s}, engine: kubernetes, nodes: all, repeat: 1, workloads: {"
                    "alone: &w {%s, metrics: {rate: {%s}}}, pairs: {<<: *w, span: 2, metrics: {rate: {%s}}},"
                    "racks: {<<: *w, span: {by: topology}, metrics: {rate: {%s}}}, all: {<<: *w, span: all, "
                    "metrics: {rate: {%s}}}}}",
                    fleet->settings ?: "", fleet->program ?: "command: x", fleet->alone ?: "",
                    fleet->pairs ?: "", fleet->racks ?: "", fleet->whole ?: "");
    g_autoptr(Problems) problems = problems_new();
    return suite_from_tree(yaml_parse("suite", text, YAML_STRICT, problems), pool);
}

static inline GPtrArray *nodes_of(const MadeUpFleet *fleet, const Workload *workload, Pool *pool)
{
    GPtrArray *nodes = pool_array(pool);
    for (int n = 0; n < fleet->count; n++) {
        Node *node = node_new(pool, pool_printf(pool, "n%d", n));
        node->usable_cpus = fleet->nodes[n].cpus ?: USUAL_CPUS;
        node->usable_memory = fleet->nodes[n].memory ?: 512e9;
        node->group = pool_printf(pool, "r%d", rack_of(fleet, n));
        node->model = node->hardware = fleet->nodes[n].model;
        node->cordoned = fleet->nodes[n].cordoned;
        node->gpus.present = fleet->gpus;
        if (fleet->gpus)
            node_add_offer(node, pool, (GpuOffer){ gpu_vendor_or_usual(NULL), fleet->gpus });
        if (fleet->bare) {
            node->model = node->hardware = pool_printf(pool, "bare %s", node->model ?: "metal");
            node->usable_cpus *= 2;
            node->group = NULL;
        }
        if (!workload->nodes.names || g_strv_contains(workload->nodes.names, node->name))
            g_ptr_array_add(nodes, node);
    }
    return nodes;
}

static inline Record *plan(const MadeUpFleet *fleet, const Suite *suite, Pool *pool)
{
    Record *record = pool_keep(pool, record_new(suite), (GDestroyNotify)record_free);
    json_t *cases = json_array(), *later = json_object();
    EACH(const Workload, workload, suite->workloads) {
        const GPtrArray *nodes = retest_fit_nodes(suite, workload, nodes_of(fleet, workload, pool), pool);
        if (!stage_comes_later(suite, workload)) {
            g_assert_true(cases_expand(suite, workload, nodes, cases, NULL));
            continue;
        }
        json_object_set_new(later, workload->name, json_array());
        EACH(const Node, node, nodes)
            json_array_append_new(json_object_get(later, workload->name),
                                  node_to_json(node, node_offer(node)));
    }
    apply(record, json_pack("{ss ss}", "event", "run", "id", "x"));
    apply(record, json_pack("{ss so so}", "event", "plan", "cases", cases, "fleet", later));
    return record;
}

static inline void simulate(MadeUpFleet *fleet, const Suite *suite, GRand *random, Pool *pool)
{
    Record *record = plan(fleet, suite, pool);
    fleet->pair_rounds = 0;
    for (guint done = 0; done < record->cases->len;) {
        /* A node that meets two partners does so one after the other. */
        int meetings[MOST_NODES] = { 0 }, most = 0;
        for (; done < record->cases->len; done++) {
            const Case *bench_case = record->cases->pdata[done];
            measure(fleet, record, bench_case, random);
            EACH(const Node, node, bench_case->team)
                if (bench_case->workload->span.nodes == 2 && ++meetings[number_of(node)] > most)
                    most++;
        }
        fleet->pair_rounds += most;
        apply(record, json_pack("{ss so}", "event", "round", "cases", stages_next(record, NULL)));
    }
    apply(record, json_pack("{ss si}", "event", "end", "ended", 1));
    fleet->result = pool_keep(pool, result_from_record(record), (GDestroyNotify)result_free);
}
