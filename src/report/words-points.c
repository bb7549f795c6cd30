/* How the points of a sweep are named. */
#include "report/words.h"

/* With NAMES, "cpus=2 memory=4Gi". */
static const char *name_point(Page *page, const Sweep *sweep, const SweepPoint *point, bool names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH(const char, axis, sweep->axes) {
        if (axis_index)
            g_string_append(text, names ? " " : ", ");
        g_string_append_printf(
            text, "%s%s%s", names || !point ? axis : "", names ? "=" : "",
            point ? json_string_value(json_object_get(point->result->bench_case->params, axis)) ?: "" : "");
    }
    return pool_text(page->pool, text->str);
}

const char *words_point(Page *page, const Sweep *sweep, const SweepPoint *point)
{
    return name_point(page, sweep, point, false);
}

const char *words_point_named(Page *page, const Sweep *sweep, const SweepPoint *point)
{
    return name_point(page, sweep, point, true);
}
