/* What a run would do. Everything but the commands and manifests is a comment, so that the whole can go
 * to `kubectl apply -f -`. */
#include "base/quantity.h"
#include "base/text.h"
#include "report/report.h"

#include <math.h>

G_GNUC_PRINTF(2, 3) static void add_comment(GString *out, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format), *line = text_excerpt(text, 1000);
    g_string_append_printf(out, "# %s\n", line);
}

static char *describe_repeat(const Repeat *repeat)
{
    g_autofree char *warmup =
        repeat->warmup ? g_strdup_printf("%ld warm-up%s, then ", repeat->warmup, plural(repeat->warmup))
                       : g_strdup("");
    if (repeat->precision)
        return g_strdup_printf("%s%ld to %ld runs, until within %s%%", warmup, repeat->min, repeat->max,
                               number_rounded(100 * repeat->precision, 2).text);
    return g_strdup_printf("%s%ld run%s", warmup, repeat->runs, plural(repeat->runs));
}

static void add_launch(GString *out, const json_t *launch)
{
    if (json_is_string(launch)) {
        g_string_append_printf(out, "%s\n", json_string_value(launch));
        return;
    }
    if (json_is_object(launch)) {
        g_autofree char *manifest = json_format(launch, STYLE_PRETTY);
        g_string_append_printf(out, "---\n%s", manifest);
        return;
    }
    g_autoptr(GPtrArray) words = words_new();
    for (size_t i = 0; i < json_array_size(launch); i++)
        words_add(words, json_string_value(json_array_get(launch, i)), NULL);
    g_autofree char *line = text_shell_words(words_end(words));
    g_string_append_printf(out, "%s\n", line);
}

char *report_dry_run(const Suite *suite, const json_t *cases, double seconds)
{
    GString *out = g_string_new(NULL);
    size_t i, j;
    json_t *each, *launch;
    add_comment(out, "%s on %s: %zu case%s, suite hash %.12s", suite->name, suite->engine.type,
                json_array_size(cases), plural(json_array_size(cases)), suite->hash);
    if (seconds > 0)
        add_comment(out, "%s%s%sit would take about %s, apart from queues%s",
                    suite->level ? "at the level " : "", suite->level ?: "", suite->level ? " " : "",
                    duration_rounded(seconds < 90 ? round(seconds) : 60 * round(seconds / 60)).text,
                    suite->fleet.enabled ? ", pulls and retests" : " and pulls");
    json_array_foreach(cases, i, each) {
        const Policy *policy = &suite_workload(suite, json_text_at(each, "workload"))->policy;
        g_autofree char *repeat = describe_repeat(&policy->repeat);
        g_string_append_c(out, '\n');
        add_comment(out, "%s: %s, timeout %s", json_text_at(each, "case"), repeat,
                    json_text_at(each, "timeout") ? "none" : duration_rounded(policy->timeout).text);
        json_array_foreach(json_at(each, "members"), j, launch)
            add_launch(out, launch);
        if (json_text_at(each, "error"))
            add_comment(out, "would not be judged: %s", json_text_at(each, "error"));
        if (json_text_at(each, "hint"))
            add_comment(out, "hint: %s", json_text_at(each, "hint"));
    }
    return g_string_free(out, FALSE);
}
