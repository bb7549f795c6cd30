#include "suite/against.h"

#include "base/text.h"

#include <math.h>

/* The default for a comparison. With this budget, comparing two commands takes under a minute. */
static const Repeat default_repeat = {
    .precision = 0.01, .min = 5, .max = 1000, .budget = 25, .until_clear = true
};

static void refuse(Position at, const char *hint, Reading *reading, const char *format, const char *word)
{
    problems_add(reading->problems, at, format, word);
    problems_hint(reading->problems, "%s", hint);
}

static void check_base_workload(const Suite *suite, const char *name, Position at, Reading *reading)
{
    const Workload *base = suite_workload(suite, name);
    g_autoptr(GPtrArray) names = words_new();
    EACH(const Workload, workload, suite->workloads) {
        if (workload->support)
            continue;
        words_add(names, workload->name, NULL);
        if (base && (base->matrix || workload->matrix) && !json_equal(base->matrix, workload->matrix))
            refuse(at, "give them the same matrix, or leave it out", reading,
                   "against: '%s' has another matrix than the base, so their cases make no pairs",
                   workload->name);
    }
    g_autofree char *hint = text_suggest(name, words_end(names), "those are");
    if (!base || base->support)
        refuse(at, hint, reading, "against: '%.100s' is not a workload that this run measures", name);
    else if (names->len < 2)
        refuse(at, "add another workload", reading, "against: there is nothing to compare with '%s'", name);
}

static void check_base_value(const Suite *suite, const char *key, const char *value, Position at,
                             Reading *reading)
{
    bool found = false;
    EACH(const Workload, workload, suite->workloads) {
        json_t *values = workload->support ? NULL : json_object_get(workload->matrix, key), *each;
        g_autoptr(GPtrArray) known = words_new();
        size_t i;
        json_array_foreach(values, i, each)
            words_add(known, json_string_value(each), NULL);
        if (!values)
            continue;
        found = true;
        g_autofree char *hint = text_suggest(value, words_end(known), "its values are");
        if (!g_strv_contains(words_end(known), value))
            refuse(at, hint, reading, "against: '%.100s' is not one of the values that are run", value);
        else if (known->len < 2)
            refuse(at, "give it another value, in the matrix or with `seatrial run --sweep`", reading,
                   "against: '%s' has only one value, so there is nothing to compare", key);
    }
    if (found && text_is(suite->engine.type, "native") &&
        (text_is(key, "image") || g_str_has_suffix(key, ".image")))
        refuse(at, "choose a container engine", reading,
               "against: the %s engine runs no image, so there is nothing to compare", "native");
    if (!found)
        refuse(at,
               "give it values, as with `seatrial run --sweep KEY=A,B`, or compare workloads "
               "with " AGAINST_WORKLOAD "=NAME",
               reading, "against: no matrix has the key '%.100s'", key);
}

static bool is_compared(const Suite *suite, const Workload *workload)
{
    const char *key;
    json_t *value;
    json_object_foreach(suite->against, key, value)
        if (!json_object_get(workload->matrix, key) &&
            !(text_is(key, AGAINST_WORKLOAD) && suite_compares_workloads(suite)))
            return false;
    return !workload->support;
}

static bool says_how_often(const Workload *workload, const YamlNode *root)
{
    const YamlNode *own = yaml_node_get(yaml_node_get(root, "workloads"), workload->name),
                   *repeat = yaml_node_get(own, "repeat") ?: yaml_node_get(root, "repeat");
    return repeat && (repeat->text || yaml_node_get(repeat, "runs") || yaml_node_get(repeat, "precision"));
}

static void set_repeats(Suite *suite, const Overrides *overrides, const YamlNode *root)
{
    bool given = suite->level || (overrides && (overrides->runs || overrides->precision));
    EACH(Workload, workload, suite->workloads) {
        if (given || !is_compared(suite, workload) || says_how_often(workload, root))
            continue;
        Repeat *repeat = &workload->policy.repeat;
        long warmup = repeat->warmup;
        *repeat = default_repeat;
        repeat->warmup = warmup;
        /* Otherwise two equally fast commands could never be shown to pass a narrow gate. */
        if (suite->fail_on_regression)
            repeat->precision = fmin(repeat->precision, suite->fail_on_regression / 3);
    }
}

void against_apply(Suite *suite, const Overrides *overrides, const YamlNode *root, Reading *reading)
{
    Position at =
        overrides && overrides->against ? (Position){ .file = "--against" } : key_position(root, "against");
    if (!json_object_size(suite->against)) {
        if (suite->fail_on_regression)
            refuse(overrides && overrides->fail_on_regression ? (Position){ .file = "--fail-on-regression" }
                                                              : key_position(root, "fail_on_regression"),
                   "name the base with `against`, or give two commands, as in `seatrial run -c A -c B`",
                   reading, "%s", "there is no base from which to regress");
        return;
    }
    if (suite->fleet.enabled || suite->interference.mode)
        refuse(at, "make them two suites", reading, "against: a suite with `%s` cannot also be a comparison",
               suite->fleet.enabled ? "fleet" : "interference");
    if (suite->order == ORDER_SEQUENCE)
        refuse(at, "take `order` out of the suite", reading, "%s",
               "against: cases that are compared must take turns, and the suite has order: sequence");
    size_t errors = reading->problems->errors, compared = 0;
    const char *key;
    json_t *value;
    json_object_foreach(suite->against, key, value)
        if (text_is(key, AGAINST_WORKLOAD) && suite_compares_workloads(suite))
            check_base_workload(suite, json_string_value(value), at, reading);
        else
            check_base_value(suite, key, json_string_value(value), at, reading);
    EACH(const Workload, workload, suite->workloads)
        compared += is_compared(suite, workload);
    if (!compared && reading->problems->errors == errors)
        refuse(at, "name only keys of one workload's matrix", reading, "%s",
               "against: no workload has all of these keys");
    set_repeats(suite, overrides, root);
}
