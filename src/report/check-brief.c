/* A checkup in one line, to serve as the reason for a drain, a Kubernetes event or a log entry. */
#include "base/text.h"
#include "report/check.h"

enum { LONGEST_LINE = 200 };

char *report_check_brief(const Checkup *checkup)
{
    const Finding *cause = checkup->cause;
    g_autoptr(GString) line = g_string_new(verdict_name(checkup->verdict));
    guint alike = 0, nodes = 0, warnings = 0;
    EACH(const Subject, node, checkup->nodes) {
        nodes += cause && node->health == cause->health;
        EACH(const Finding, finding, node->findings) {
            alike += cause && finding->health == cause->health;
            warnings += finding->health == HEALTH_WARN;
        }
    }
    if (!cause) {
        g_string_append(line, ": nothing was found broken");
        if (checkup->nodes->len > 1)
            g_string_append_printf(line, " on %u nodes", checkup->nodes->len);
        if (warnings)
            g_string_append_printf(line, "; %u warning%s", warnings, plural(warnings));
        return g_strconcat(line->str, "\n", NULL);
    }
    g_string_append_printf(line, ": %s", layer_name(cause->layer));
    if (checkup->nodes->len > 1 && checkup->culprit->name)
        g_string_append_printf(line, " on %s", checkup->culprit->name);
    g_string_append_printf(line, ": %s", cause->message);
    g_autofree char *more = nodes > 1 ? g_strdup_printf(" (and %u more node%s)", nodes - 1, plural(nodes - 1))
                            : alike > 1 ? g_strdup_printf(" (and %u more)", alike - 1)
                                        : g_strdup("");
    /* scontrol strips double quotes from a reason, and a bar separates the fields of sinfo's output. */
    g_strdelimit(g_strdelimit(line->str, "\"`", '\''), "|", '/');
    g_autofree char *fitted = text_excerpt(line->str, LONGEST_LINE - strlen(more));
    return g_strconcat(fitted, more, "\n", NULL);
}
