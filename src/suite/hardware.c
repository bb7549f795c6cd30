/* The keys of `hardware:`, which are also those of a --hardware file and of the table that is shipped. */
#include "suite/hardware.h"

#include "base/data/yaml.h"
#include "base/embedded.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "suite/shapes.h"

extern const Embedded builtin_hardware[];

static void check_figure(void *value, const YamlNode *map, Reading *reading)
{
    const HardwareFigure *figure = value;
    keys_exclude(map, "floor", "ceiling", "give a floor where more is better, and a ceiling where less is",
                 reading);
    if (figure->expected &&
        (figure->floor > figure->expected || (figure->ceiling && figure->ceiling < figure->expected))) {
        problems_add(reading->problems, key_position(map, figure->floor ? "floor" : "ceiling"),
                     "%s: a part that gives the expected %s would fail", figure->name,
                     number_exact(figure->expected).text);
        problems_hint(reading->problems, "put the floor below what is expected, or the ceiling above it");
    }
}

#define SOURCE(Type)                                                                                         \
    {                                                                                                        \
        "source", &field_text, offsetof(Type, source), "Where these numbers come from"                       \
    }

static const Field figure_fields[] = {
    { "expected", &field_positive, offsetof(HardwareFigure, expected),
      "The figure of a healthy part, in the metric's unit", .required = true },
    { "floor", &field_positive, offsetof(HardwareFigure, floor),
      "The lowest figure that passes (default: 60% of the expected one)" },
    { "ceiling", &field_positive, offsetof(HardwareFigure, ceiling),
      "The highest figure that passes, for a metric where lower is better" },
    { "peak", &field_positive, offsetof(HardwareFigure, peak),
      "The theoretical peak, from the part's data sheet; a figure more than 15% above it is not judged" },
    { "revision", &field_count, offsetof(HardwareFigure, revision),
      "The only revision of the builtin that this figure applies to", .min = 1, .max = 1000000 },
    SOURCE(HardwareFigure),
    { 0 },
};

static const Shape figure_shape = { figure_fields, sizeof(HardwareFigure), "expected", check_figure };

static const Field share_fields[] = {
    { "expected", &field_percent, offsetof(HardwareFigure, expected),
      "The share of a link's rate that a healthy link reaches", .required = true, .min = 0.001 },
    { "floor", &field_percent, offsetof(HardwareFigure, floor),
      "The lowest figure that passes (default: 60% of the expected one)" },
    { "at_most", &field_text, offsetof(HardwareFigure, at_most),
      "The name of a figure of the GPU's model that is an upper bound on this one" },
    SOURCE(HardwareFigure),
    { 0 },
};

static const Shape share_shape = { share_fields, sizeof(HardwareFigure), "expected", check_figure };

static const Field model_fields[] = {
    { "names", &field_words, offsetof(HardwareModel, names),
      "The names that the driver gives the model, if they differ from this entry's name" },
    { "units", &field_count, offsetof(HardwareModel, units),
      "The number of compute units or CPUs, for models that share a name", .min = 1, .max = 1000000 },
    { "memory", &field_quantity, offsetof(HardwareModel, memory), "The memory of one GPU", .example = "80G" },
    { "pcie", &field_text, offsetof(HardwareModel, pcie), "The model's link to the host, if that is PCIe" },
    { "links", &field_text, offsetof(HardwareModel, links), "The model's links to other GPUs" },
    SOURCE(HardwareModel),
    { "figures", &field_named, offsetof(HardwareModel, figures),
      "The model's expected figures, by the figure's name or by WORKLOAD.METRIC", .shape = &figure_shape },
    { 0 },
};

static const Shape model_shape = { model_fields, sizeof(HardwareModel) };

static void check_table(void *value, const YamlNode *map, G_GNUC_UNUSED Reading *reading)
{
    ((HardwareTable *)value)->enabled |= !yaml_node_get(map, "enabled");
}

static const Field table_fields[] = {
    { "enabled", &field_flag, offsetof(HardwareTable, enabled),
      "Whether declared metrics must reach the floors of their hardware" },
    { "models", &field_named, offsetof(HardwareTable, models),
      "Models of GPU or CPU to add, or to override, by name", .shape = &model_shape },
    { "figures", &field_named, offsetof(HardwareTable, figures), "Expected figures that apply to every model",
      .shape = &figure_shape },
    { "shares", &field_named, offsetof(HardwareTable, shares),
      "Expected figures that are a share of a link's rate", .shape = &share_shape },
    { 0 },
};

const Shape hardware_shape = { table_fields, sizeof(HardwareTable), "enabled", check_table };

void hardware_read_shipped(HardwareTable *table, Reading *reading)
{
    g_autoptr(YamlNode) root =
        yaml_parse(builtin_hardware->name, builtin_hardware->data, YAML_STRICT, reading->problems);
    if (root)
        shape_read(&hardware_shape, root, table, reading);
}

/* Puts the entries of FIRST before ENTRIES, and drops the older ones of the same name. The order matters,
 * because a look-up takes the first entry that matches. */
static void put_first(GPtrArray **entries, GPtrArray *first)
{
    if (!first)
        return;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const char *, entry, first)
        g_hash_table_add(names, (void *)*entry);
    EACH(const char *, entry, *entries)
        if (!g_hash_table_contains(names, *entry))
            g_ptr_array_add(first, (void *)entry);
    *entries = first;
}

void hardware_add_file(HardwareTable *table, const char *path, Reading *reading)
{
    HardwareTable added = { 0 };
    g_autoptr(YamlNode) root = yaml_read_file(path, MIB, YAML_STRICT, reading->problems);
    if (!root || !shape_read(&hardware_shape, root, &added, reading))
        return;
    if (!hardware_has_entries(&added)) {
        problems_add(reading->problems, (Position){ .file = path }, "it has no models and no figures");
        problems_hint(reading->problems,
                      "`seatrial report DIR -f hardware` writes such a file from a run that passed");
    }
    table->enabled = true;
    put_first(&table->models, added.models);
    put_first(&table->figures, added.figures);
    put_first(&table->shares, added.shares);
}

static void add_names(GPtrArray *names, const GPtrArray *figures)
{
    EACH(const HardwareFigure, figure, figures)
        if (!g_ptr_array_find_with_equal_func(names, figure->name, g_str_equal, NULL))
            words_add(names, figure->name, NULL);
}

static GPtrArray *figure_names(const HardwareTable *table)
{
    GPtrArray *names = words_new();
    EACH(const HardwareModel, model, table->models)
        add_names(names, model->figures);
    add_names(names, table->figures);
    add_names(names, table->shares);
    return names;
}

/* One file may serve several suites, so WORKLOAD.METRIC is no mistake if this suite has no such workload. */
static bool is_for_another_suite(const char *name, const Suite *suite)
{
    EACH(const Workload, workload, suite->workloads)
        if (g_str_has_prefix(name, workload->name) && name[strlen(workload->name)] == '.')
            return false;
    return strchr(name, '.');
}

void hardware_check_figures(const Suite *suite, Position at, Reading *reading)
{
    g_autoptr(GPtrArray) known = figure_names(&suite->shipped_hardware),
                         given = figure_names(&suite->hardware);
    EACH(const Workload, workload, suite->workloads)
        EACH(const Metric, metric, workload->metrics) {
            words_add(known, metric->name, NULL);
            words_addf(known, "%s.%s", workload->name, metric->name);
        }
    const char *const *choices = words_end(known);
    EACH(const char, name, given) {
        bool found = is_for_another_suite(name, suite);
        for (const char *const *choice = choices; *choice; choice++)
            found |= g_ascii_strcasecmp(*choice, name) == 0;
        if (found)
            continue;
        g_autofree char *hint = text_suggest(name, choices, "the figures are");
        problems_add(reading->problems, at, "the figure '%.100s' applies to no metric of this suite", name);
        problems_hint(reading->problems, "%s", hint);
    }
}
