#include "report/check.h"

#include "base/quantity.h"
#include "base/text.h"
#include "report/claims.h"

enum { WIDTH = 100, MESSAGE_COLUMN = 23, NAMES_SHOWN = 3, GROUPS_SHOWN = 12 };

static void paint(GString *out, bool colour, Health health, const char *text)
{
    static const char *const codes[] = { "32", "2", "33", "33", "1;31" };
    if (colour)
        g_string_append_printf(out, "\033[%sm%s\033[0m", codes[health], text);
    else
        g_string_append(out, text);
}

static void add_fix(GString *out, const Finding *finding, int indent)
{
    if (!finding->hint)
        return;
    g_string_append_printf(out, "%*sfix: ", indent, "");
    text_fold(out, finding->hint, indent + 5, indent + 5, WIDTH);
}

static void add_findings(GString *out, const Subject *subject, bool colour)
{
    EACH(const Finding, finding, subject->findings) {
        const char *status = health_name(finding->health);
        g_string_append(out, "  ");
        paint(out, colour, finding->health, status);
        g_string_append_printf(out, "%*s%-12s", 9 - (int)strlen(status), "", layer_name(finding->layer));
        text_fold(out, finding->message, MESSAGE_COLUMN, MESSAGE_COLUMN, WIDTH);
        add_fix(out, finding, MESSAGE_COLUMN);
    }
    g_string_append_c(out, '\n');
}

static void add_names(GString *out, const GPtrArray *names)
{
    guint shown = names->len <= NAMES_SHOWN + 1 ? names->len : NAMES_SHOWN;
    for (guint i = 0; i < shown; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (shown < names->len)
        g_string_append_printf(out, " and %u more", names->len - shown);
}

static void add_verdict(GString *out, const Checkup *checkup, bool colour)
{
    const Finding *cause = checkup->cause;
    g_autoptr(GString) line = g_string_new(": ");
    if (cause) {
        g_autoptr(GPtrArray) nodes = checkup_nodes_with(checkup, cause);
        g_string_append_printf(
            line, cause->health == HEALTH_FAIL ? "the lowest broken layer is %s" : "%s is unknown",
            layer_name(cause->layer));
        if (nodes->len > 0 && checkup->nodes->len > 1)
            add_names(g_string_append(line, ", on "), nodes);
        g_string_append_printf(line, ": %s", cause->message);
    } else {
        size_t counts[HEALTH_FAIL + 1] = { 0 };
        EACH(const Finding, finding, checkup->whole->findings)
            counts[finding->health]++;
        EACH(const GPtrArray, group, checkup->groups)
            EACH(const Finding, finding, ((const Subject *)group->pdata[0])->findings)
                counts[finding->health]++;
        g_string_append(line, "nothing was found broken");
        if (checkup->nodes->len > 1)
            g_string_append_printf(line, " on %u nodes", checkup->nodes->len);
        if (counts[HEALTH_WARN])
            g_string_append_printf(line, "; %zu warning%s", counts[HEALTH_WARN], plural(counts[HEALTH_WARN]));
        if (counts[HEALTH_UNKNOWN])
            g_string_append_printf(line, "; %zu unknown", counts[HEALTH_UNKNOWN]);
    }
    const char *verdict = verdict_name(checkup->verdict);
    paint(out, colour, cause ? cause->health : HEALTH_PASS, verdict);
    text_fold(out, line->str, strlen(verdict), 2, WIDTH);
    if (cause)
        add_fix(out, cause, 2);
}

char *report_check_text(const Checkup *checkup, bool colour)
{
    GString *out = g_string_new(NULL);
    if (checkup->whole->findings->len > 0)
        add_findings(g_string_append(out, "overall\n"), checkup->whole, colour);
    guint shown = 0;
    EACH(const GPtrArray, group, checkup->groups) {
        if (group_index == GROUPS_SHOWN) {
            guint left = checkup->nodes->len - shown;
            g_string_append_printf(out, "%u more node%s, none worse than these: --json lists every one\n\n",
                                   left, plural(left));
            break;
        }
        const Subject *first = group->pdata[0];
        g_autofree char *equipment = node_describe(&first->node);
        g_autoptr(GString) title = g_string_new(NULL);
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        EACH(const Subject, node, group)
            g_ptr_array_add(names, (void *)node->name);
        add_names(title, names);
        g_string_append_printf(title, "%s%s", *equipment ? ": " : "", equipment);
        text_fold(out, title->str, 0, 4, WIDTH);
        add_findings(out, first, colour);
        shown += group->len;
    }
    claims_append_coverage(out, checkup->claims, NULL, WIDTH);
    add_verdict(out, checkup, colour);
    return g_string_free(out, false);
}
