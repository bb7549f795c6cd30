/* The keys of `interference:`, `span:` and `fleet:`. */
#include "base/text.h"
#include "suite/shapes.h"

static const char *const modes[] = { "none", "pairs", "all", NULL };

static void check_interference(void *value, const YamlNode *map, Reading *reading)
{
    Interference *interference = value;
    if (!yaml_node_get(map, "mode"))
        interference->mode = INTERFERENCE_PAIRS;
    if (interference->self && interference->mode == INTERFERENCE_ALL)
        keys_exclude(map, "mode", "self", "it applies to pairs", reading);
}

static const Field interference_fields[] = {
    { "mode", &field_choice, offsetof(Interference, mode),
      "Run each workload beside each other one in turn (pairs), or beside all at once (all)",
      .choices = modes },
    { "workloads", &field_words, offsetof(Interference, workloads),
      "The workloads that take part (default: all)" },
    { "self", &field_flag, offsetof(Interference, self), "With pairs, also run each workload beside itself" },
    { 0 },
};

const Shape interference_shape = { interference_fields, sizeof(Interference), "mode", check_interference };

static void check_span(G_GNUC_UNUSED void *value, const YamlNode *map, Reading *reading)
{
    keys_exclude(map, "nodes", "by", "make teams either by size or by label", reading);
}

static const Field span_fields[] = {
    { "nodes", &field_count, offsetof(Span, nodes), "The number of nodes in each team, or all", .min = 1,
      .max = 100000, .keyword = "all" },
    { "by", &field_text, offsetof(Span, by),
      "Make a team of the nodes that share a value of this label; topology finds the rack's label" },
    { "rounds", &field_count, offsetof(Span, rounds),
      "In a fleet, the most rounds of pairs, not counting those that retest suspects", .min = 1, .max = 4 },
    { 0 },
};

const Shape span_shape = { span_fields, sizeof(Span), "nodes", check_span };

static void check_fleet(void *value, const YamlNode *map, G_GNUC_UNUSED Reading *reading)
{
    ((FleetSettings *)value)->enabled |= !yaml_node_get(map, "enabled");
}

static const Field fleet_fields[] = {
    { "enabled", &field_flag, offsetof(FleetSettings, enabled),
      "Whether nodes are judged against their peers, in stages" },
    { "effect", &field_percent, offsetof(FleetSettings, effect),
      "How far a node must fall short of its peers to be a suspect (default: 10%)" },
    { "all_pairs", &field_flag, offsetof(FleetSettings, all_pairs),
      "Test every pair of nodes, in N-1 rounds" },
    { "topology", &field_text, offsetof(FleetSettings, topology),
      "The node label that names a rack, if it is not a well-known one" },
    { "baseline", &field_json, offsetof(FleetSettings, baseline),
      "An earlier fleet's figures to judge by, as --retest writes them" },
    { "tiered", &field_flag, offsetof(FleetSettings, tiered),
      "The network is slower between racks by design, so pairs that cross racks are judged separately" },
    { "skip_snapshots", &field_flag, offsetof(FleetSettings, skip_snapshots),
      "Do not take snapshots of the nodes before and after the load" },
    { "skip_repeats", &field_flag, offsetof(FleetSettings, skip_repeats),
      "Leave out a team that has run the same command in an earlier stage, unless the later workload has a "
      "gate" },
    { "share_of_pairs", &field_percent, offsetof(FleetSettings, share_of_pairs),
      "The share of the pairs' figure that a larger team must reach (default: 40%)" },
    { "retest", &field_json, offsetof(FleetSettings, retest),
      "What a retest needs to know about the earlier run, as --retest writes it" },
    { 0 },
};

const Shape fleet_shape = { fleet_fields, sizeof(FleetSettings), "enabled", check_fleet };

static void check_participant(const Workload *workload, const char *name, Position at, Reading *reading)
{
    if (workload && !workload->each_gpu && !spans(&workload->span))
        return;
    problems_add(reading->problems, at, "interference: '%.100s' %s", name,
                 !workload            ? "is not a workload of this suite"
                 : workload->each_gpu ? "has each_gpu"
                                      : "spans nodes");
    problems_hint(reading->problems, "list under interference.workloads those that are to share one node");
}

void interference_check(const Suite *suite, const YamlNode *root, Reading *reading)
{
    const Interference *interference = &suite->interference;
    if (!interference->mode)
        return;
    Position at = key_position(root, "interference");
    for (const char **name = interference->workloads; name && *name; name++)
        if (!suite_workload(suite, *name))
            check_participant(NULL, *name, at, reading);
    int count = interference->self, victims = 0;
    EACH(const Workload, workload, suite->workloads)
        if (workload_interferes(suite, workload)) {
            check_participant(workload, workload->name, at, reading);
            count++;
            victims += !workload->support;
        }
    if (count < 2 || !victims) {
        problems_add(reading->problems, at,
                     "interference: it takes a workload to measure, and another to run beside it");
        problems_hint(reading->problems, "add a workload, or write interference: {self: true}");
    }
    if (suite->fleet.enabled)
        keys_exclude(root, "interference", "fleet", "make them two suites", reading);
}
