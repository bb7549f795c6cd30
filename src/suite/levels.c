#include "suite/levels.h"

#include "base/text.h"
#include "model/template.h"
#include "suite/shapes.h"

static const Field level_fields[] = {
    { "runs", &field_count, offsetof(Level, runs),
      "The measured repetitions of each workload that has no repeat of its own", .min = 1, .max = MOST_RUNS },
    { "timeout", &field_duration, offsetof(Level, timeout),
      "The time limit for each attempt of a workload that has no timeout of its own" },
    { "rounds", &field_count, offsetof(Level, rounds),
      "The most rounds in which a fleet's nodes are tested in pairs", .min = 1, .max = 4 },
    { "without", &field_words, offsetof(Level, without), "The workloads that this level leaves out" },
    { "values", &field_texts, offsetof(Level, values),
      "The value of each {{NAME}} placeholder in the workloads' args", .pattern = VARIABLE_PATTERN,
      .example = VARIABLE_EXAMPLE },
    { 0 },
};

const Shape level_shape = { level_fields, sizeof(Level) };

/* Replaces the placeholders that VALUES has. Other placeholders, and escaped ones, stay until the workload
 * starts. */
static const char *fill_in(const char *text, const json_t *values, Pool *pool)
{
    GString *out = g_string_new(NULL);
    for (const char *at = text, *end; *at;) {
        g_autofree char *name = at > text && at[-1] == '\\' ? NULL : template_name_at(at, &end);
        const char *value = name ? json_string_value(json_object_get(values, name)) : NULL;
        if (value)
            g_string_append(out, value);
        else
            g_string_append_c(out, *at);
        at = value ? end : at + 1;
    }
    return pool_keep(pool, g_string_free(out, FALSE), g_free);
}

static void apply(const Level *level, Workload *workload, const YamlNode *map, Pool *pool)
{
    if (level->runs && !yaml_node_get(map, "repeat"))
        workload->policy.repeat = (Repeat){ .runs = level->runs, .warmup = workload->policy.repeat.warmup };
    if (level->timeout && !yaml_node_get(map, "timeout"))
        workload->policy.timeout = level->timeout;
    if (level->rounds && workload->span.nodes == 2)
        workload->span.rounds = MIN(workload->span.rounds ?: level->rounds, level->rounds);
    for (const char **word = workload->args; word && *word; word++)
        *word = fill_in(*word, level->values, pool);
}

static void leave_out(Suite *suite, const Level *level, Position at, Reading *reading)
{
    for (const char **name = level->without; name && *name; name++) {
        const Workload *workload = suite_workload(suite, *name);
        if (workload && !workload_has_gate(workload)) {
            g_ptr_array_remove(suite->workloads, (void *)workload);
            continue;
        }
        problems_add(reading->problems, at, "the level '%s' leaves out '%.100s', which %s", level->name,
                     *name, workload ? "has a gate" : "is not a workload of this suite");
        problems_hint(reading->problems, "take it out of 'without'");
    }
}

static const Level *choose(const Suite *suite, const char *name, Position at, Reading *reading)
{
    g_autoptr(GPtrArray) names = words_new();
    EACH(const Level, level, suite->levels) {
        if (!name || g_ascii_strcasecmp(level->name, name) == 0)
            return level;
        words_add(names, level->name, NULL);
    }
    g_autofree char *hint = names->len ? text_suggest(name, words_end(names), "its levels are") : NULL;
    problems_add(reading->problems, at, "the suite has no level '%.100s'", name);
    problems_hint(reading->problems, "%s",
                  hint
                      ?: suite->fleet.retest
                         ? "leave it out: a retest keeps the level of the run that it follows"
                         : "leave it out, or give the suite `levels:`");
    return NULL;
}

const Level *levels_apply(Suite *suite, const char *asked, const YamlNode *root, Reading *reading)
{
    /* A saved suite names the level that was applied to it, but has no levels to choose from. */
    if (!asked && !array_length(suite->levels))
        return NULL;
    const Level *level =
        choose(suite, asked ?: suite->level,
               asked ? (Position){ .file = "--level" } : key_position(root, "level"), reading);
    /* If the name was wrong, apply the first level, so that the levels' placeholders are not reported as
     * mistakes too. */
    if (!level && !(level = array_length(suite->levels) ? suite->levels->pdata[0] : NULL))
        return NULL;
    EACH(Workload, workload, suite->workloads)
        apply(level, workload, yaml_node_get(root, "workloads")->items->pdata[workload_index], reading->pool);
    leave_out(suite, level, key_position(root, "levels"), reading);
    suite->level = level->name;
    suite->levels = NULL;
    return level;
}
