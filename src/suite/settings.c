/* The keys at the top of a suite, and those that a workload may override. */
#include "base/text.h"
#include "suite/levels.h"
#include "suite/shapes.h"

enum { DEFAULT_RUNS = 5, DEFAULT_MIN = 3, DEFAULT_MAX = 30 };

#define NAME(name) #name,
#define OWN_KEYS(name, Type) { "", &field_inline, offsetof(EngineSettings, name), .shape = &name##_shape },

static const char *const engine_type_names[] = { ENGINES(NAME) NULL };

static const Field engine_name_field = { "engine", &field_choice, .choices = engine_type_names };

void check_engine_names(const YamlNode *map, const char *key, Reading *reading)
{
    int unused;
    if (yaml_node_get(map, key))
        EACH(const YamlNode, name, yaml_node_get(map, key)->keys)
            field_choice.read(&engine_name_field, name, &unused, reading);
}

static void check_repeat(void *value, const YamlNode *map, Reading *reading)
{
    Repeat *repeat = value;
    keys_exclude(map, "runs", "precision", "either fix the number of runs, or repeat until precise", reading);
    if (!yaml_node_get(map, "precision")) {
        for (const char *const *key = WORDS("min", "max", "budget", "until_clear"); *key; key++)
            if (yaml_node_get(map, *key)) {
                problems_add(reading->problems, key_position(map, *key),
                             "'%s' has no effect without 'precision'", *key);
                problems_hint(reading->problems, "add precision: 2%%, or remove it");
            }
        repeat->runs = repeat->runs ? repeat->runs : DEFAULT_RUNS;
        return;
    }
    repeat->max = repeat->max ? repeat->max : MAX(DEFAULT_MAX, repeat->min);
    repeat->min = repeat->min ? repeat->min : MIN(DEFAULT_MIN, repeat->max);
    if (repeat->min > repeat->max) {
        problems_add(reading->problems, key_position(map, "min"), "min (%ld) is above max (%ld)", repeat->min,
                     repeat->max);
        problems_hint(reading->problems, "lower min or raise max");
    }
}

static const Field repeat_fields[] = {
    { "runs", &field_count, offsetof(Repeat, runs),
      "The number of measured repetitions (default: 5, unless precision is given)", .min = 1,
      .max = MOST_RUNS },
    { "warmup", &field_count, offsetof(Repeat, warmup),
      "The number of unmeasured repetitions before the measured ones", .max = MOST_RUNS },
    { "precision", &field_percent, offsetof(Repeat, precision),
      "Repeat until the interval is this close to the median" },
    { "min", &field_count, offsetof(Repeat, min), "With precision: the fewest repetitions (default: 3)",
      .min = 2, .max = 10000 },
    { "max", &field_count, offsetof(Repeat, max), "With precision: the most repetitions (default: 30)",
      .min = 2, .max = 10000 },
    { "budget", &field_duration, offsetof(Repeat, budget),
      "With precision: once min is reached, start no repetition after this much time" },
    { "until_clear", &field_flag, offsetof(Repeat, until_clear),
      "With precision and against: also stop once the ratio to the base is clearly different from 1, or from "
      "its gate" },
    { 0 },
};

static const Shape repeat_shape = { repeat_fields, sizeof(Repeat), "runs", check_repeat };

static const Field policy_fields[] = {
    { "repeat", &field_struct, offsetof(Policy, repeat), "How often to run each case",
      .shape = &repeat_shape },
    { "timeout", &field_duration, offsetof(Policy, timeout),
      "The time limit for each attempt, or none (default: 1h)", .keyword = "none" },
    { "retries", &field_count, offsetof(Policy, retries),
      "How many failed attempts of each case are retried (default: 0)", .max = MOST_RUNS },
    { 0 },
};

const Shape policy_shape = { policy_fields, sizeof(Policy) };

static void check_nodes(G_GNUC_UNUSED void *value, const YamlNode *map, Reading *reading)
{
    keys_exclude(map, "selector", "names", "choose nodes by label or by name", reading);
}

static const Field nodes_fields[] = {
    { "selector", &field_text, offsetof(NodeChoice, selector),
      "Names, a host list, a label selector, or all" },
    { "names", &field_words, offsetof(NodeChoice, names), "Node names or host lists" },
    { 0 },
};

const Shape nodes_shape = { nodes_fields, sizeof(NodeChoice), "selector", check_nodes };

/* The type is stored as a name, because the engines are in a higher layer than this folder. */
static bool read_engine_type(G_GNUC_UNUSED const Field *field, const YamlNode *node, void *out,
                             Reading *reading)
{
    int choice;
    if (!field_choice.read(&engine_name_field, node, &choice, reading))
        return false;
    *(const char **)out = engine_type_names[choice];
    return true;
}

static json_t *write_engine_type(const Field *field, const void *value)
{
    return field_text.write(field, value);
}

static json_t *describe_engine_type(G_GNUC_UNUSED const Field *field)
{
    return field_choice.schema(&engine_name_field);
}

static const FieldType field_engine_type = { read_engine_type, write_engine_type, describe_engine_type };

static void check_engine(G_GNUC_UNUSED void *value, const YamlNode *map, Reading *reading)
{
    check_engine_names(map, "args", reading);
}

static const Field engine_fields[] = {
    { "type", &field_engine_type, offsetof(EngineSettings, type),
      "The engine that starts the workloads; -e overrides it", "native" },
    { "program", &field_text, offsetof(EngineSettings, program),
      "The engine's client program, if it is not the usual one" },
    { "args", &field_text_lists, offsetof(EngineSettings, args),
      "More arguments for starting each container, by engine" },
    { "env", &field_texts, offsetof(EngineSettings, env),
      "Environment variables for the engine's client; an empty value unsets one", .pattern = VARIABLE_PATTERN,
      .example = VARIABLE_EXAMPLE },
    { "builtin_image", &field_text, offsetof(EngineSettings, builtin_image),
      "The image for built-in workloads (default: seatrial builds one)" },
    { "start_timeout", &field_duration, offsetof(EngineSettings, start_timeout),
      "The time limit for starting an attempt", "10m" },
    { "pull_timeout", &field_duration, offsetof(EngineSettings, pull_timeout),
      "The time limit for pulling one image", "1h" },
    { "parallel", &field_count, offsetof(EngineSettings, parallel),
      "The most nodes that run at the same time", "16", .min = 1, .max = 10000 },
    ENGINE_SETTINGS(OWN_KEYS) // one row for each
    { 0 },
};

static const Shape engine_shape = { engine_fields, sizeof(EngineSettings), "type", check_engine };

static const char *const orders[] = { "interleaved", "sequence", NULL };
static const char *const on_failures[] = { "continue", "stop", NULL };
static const char *const pulls[] = { "missing", "always", "never", "on-use", NULL };
static const char *const layouts[] = { "nested", "flat", NULL };

static const Field suite_fields[] = {
    { "name", &field_text, offsetof(Suite, name),
      "The suite's name in reports (default: the name of its file)" },
    { "description", &field_text, offsetof(Suite, description), "What the suite is for" },
    { "engine", &field_struct, offsetof(Suite, engine),
      "The engine, as a name or as a mapping of its settings", .shape = &engine_shape },
    { "", &field_inline, offsetof(Suite, policy), .shape = &policy_shape },
    { "nodes", &field_struct, offsetof(Suite, nodes), "Run every workload once on each of these nodes",
      .shape = &nodes_shape },
    { "require", &field_struct, offsetof(Suite, require), "What every node must have",
      .shape = &require_shape },
    { "telemetry", &field_struct, offsetof(Suite, telemetry), "Whether and how sensors are read",
      .shape = &telemetry_shape },
    { "tune", &field_struct, offsetof(Suite, tune),
      "Clocks and power limits to set for the run, and to restore afterwards", .shape = &tune_shape },
    { "interference", &field_struct, offsetof(Suite, interference),
      "Measure each workload alone, and beside the others", .shape = &interference_shape },
    { "tolerance", &field_percent, offsetof(Suite, tolerance),
      "The loss of speed that is acceptable from a smaller allocation or a neighbouring workload (default: "
      "5%)" },
    { "against", &field_texts, offsetof(Suite, against),
      "Compare the cases with a base, which is named by its matrix values or by workload: NAME",
      .pattern = PARAMETER_PATTERN, .example = "a key of a matrix, or SERVER.KEY" },
    { "fail_on_regression", &field_percent, offsetof(Suite, fail_on_regression),
      "With against, a gate: the most by which a case may be worse than its base", .max = 100 },
    { "fleet", &field_struct, offsetof(Suite, fleet),
      "Judge each node against its peers, and find the bad ones", .shape = &fleet_shape },
    { "hardware", &field_struct, offsetof(Suite, hardware),
      "Compare declared metrics with the expected figures and floors of their hardware",
      .shape = &hardware_shape },
    { "levels", &field_named, offsetof(Suite, levels),
      "Named settings for how long and how often the workloads run; --level chooses one",
      .pattern = NAME_PATTERN, .example = NAME_EXAMPLE, .shape = &level_shape },
    { "level", &field_text, offsetof(Suite, level), "The level to use without --level (default: the first)" },
    { "order", &field_choice, offsetof(Suite, order),
      "Whether cases take turns, or each finishes before the next", "interleaved", .choices = orders },
    { "on_failure", &field_choice, offsetof(Suite, on_failure), "What the other cases do when one fails",
      "continue", .choices = on_failures },
    { "pull", &field_choice, offsetof(Suite, pull), "When images are pulled", "missing", .choices = pulls },
    { "remove_images", &field_flag, offsetof(Suite, remove_images),
      "Remove each image that was pulled, after its last use" },
    { "shim", &field_flag, offsetof(Suite, shim),
      "Whether the shim, which times each attempt, is put into containers", "true" },
    { "layout", &field_choice, offsetof(Suite, layout),
      "How the attempts' files are arranged in the run directory", "nested", .choices = layouts },
    { "log_name", &field_text, offsetof(Suite, log_name), "The name of each attempt's output file",
      "output.log", .pattern = NAME_PATTERN, .example = NAME_EXAMPLE },
    { "workloads", &field_named, offsetof(Suite, workloads), "What to run, by name", .required = true,
      .pattern = NAME_PATTERN, .example = NAME_EXAMPLE, .shape = &workload_shape },
    { 0 },
};

const Shape suite_shape = { suite_fields, sizeof(Suite) };
