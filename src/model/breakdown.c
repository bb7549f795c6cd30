#include "model/breakdown.h"

#include "base/text.h"

#include <math.h>

enum { LONGEST_TEXT = 200 };

/* These texts come from a workload and go into messages. */
static const char *keep_text(const json_t *value)
{
    g_autofree char *line =
        json_is_string(value) ? text_excerpt(json_string_value(value), LONGEST_TEXT) : NULL;
    return g_intern_string(line);
}

static bool read_parts(Breakdown *breakdown, const char *metric, const json_t *list, Error **err)
{
    if (!json_is_array(list))
        return error_set(err, "parts.%.100s: expected a list", metric);
    if (breakdown->parts->len + json_array_size(list) > MOST_PARTS)
        return error_set(err, "parts: more than the limit of %d", MOST_PARTS);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    size_t i;
    const json_t *item;
    json_array_foreach(list, i, item) {
        const json_t *gpus = json_at(item, "gpus");
        PartSample part = { g_intern_string(metric),
                            keep_text(json_at(item, "name")),
                            json_figure_at(item, "value"),
                            json_figure_at(item, "link"),
                            keep_text(json_at(item, "kind")),
                            keep_text(json_at(item, "serial")),
                            { keep_text(json_array_get(gpus, 0)), keep_text(json_array_get(gpus, 1)) } };
        if (!part.name || !isfinite(part.value))
            return error_set(err, "parts.%.100s: item %zu lacks a name or a finite value", metric, i + 1);
        if (!g_hash_table_add(names, (void *)part.name))
            return error_set(err, "parts.%.100s: two are named '%s'", metric, part.name);
        g_array_append_val(breakdown->parts, part);
    }
    return true;
}

Breakdown *breakdown_from_json(const json_t *object, Error **err)
{
    g_autoptr(Breakdown) breakdown = g_new(Breakdown, 1);
    *breakdown = (Breakdown){ keep_text(json_at(object, "device")),
                              .parts = g_array_new(FALSE, FALSE, sizeof(PartSample)),
                              .figures = g_array_new(FALSE, FALSE, sizeof(FigureChoice)) };
    json_as_count.read(&breakdown->units, json_at(object, "units"));
    const char *metric;
    json_t *value;
    json_object_foreach(json_at(object, "parts"), metric, value)
        if (!read_parts(breakdown, metric, value, err))
            return NULL;
    json_object_foreach(json_at(object, "expect"), metric, value) {
        FigureChoice choice = { g_intern_string(metric), keep_text(json_at(value, "figure")),
                                json_figure_at(value, "link") };
        if (choice.figure)
            g_array_append_val(breakdown->figures, choice);
    }
    return g_steal_pointer(&breakdown);
}

static json_t *link_to_json(double link)
{
    return link > 0 ? json_figure(link) : NULL;
}

static json_t *breakdown_to_json(const Breakdown *breakdown)
{
    json_auto_t *parts = json_object(), *figures = json_object();
    for (guint i = 0; i < breakdown->parts->len; i++) {
        const PartSample *part = &g_array_index(breakdown->parts, PartSample, i);
        if (!json_object_get(parts, part->metric))
            json_object_set_new(parts, part->metric, json_array());
        json_array_append_new(
            json_object_get(parts, part->metric),
            json_pack("{ss sf so* ss* ss* so*}", "name", part->name, "value", part->value, "link",
                      link_to_json(part->link), "kind", part->kind, "serial", part->serial, "gpus",
                      part->gpus[0] ? json_pack("[s s*]", part->gpus[0], part->gpus[1]) : NULL));
    }
    for (guint i = 0; i < breakdown->figures->len; i++) {
        const FigureChoice *choice = &g_array_index(breakdown->figures, FigureChoice, i);
        json_object_set_new(
            figures, choice->metric,
            json_pack("{ss so*}", "figure", choice->figure, "link", link_to_json(choice->link)));
    }
    return json_pack("{ss* so* sO* sO*}", "device", breakdown->device, "units",
                     json_as_count.write(&breakdown->units), "parts", json_object_size(parts) ? parts : NULL,
                     "expect", json_object_size(figures) ? figures : NULL);
}

void breakdown_free(Breakdown *breakdown)
{
    if (!breakdown)
        return;
    g_array_unref(breakdown->parts);
    g_array_unref(breakdown->figures);
    g_free(breakdown);
}

static bool read_member(void *member, const json_t *value)
{
    Breakdown *breakdown = *(Breakdown **)member =
        json_is_object(value) ? breakdown_from_json(value, NULL) : NULL;
    return breakdown || json_is_absent(value);
}

static json_t *write_member(const void *member)
{
    const Breakdown *breakdown = *(Breakdown *const *)member;
    return breakdown ? breakdown_to_json(breakdown) : NULL;
}

const JsonType json_as_breakdown = { read_member, write_member };

FigureChoice breakdown_figure(const Breakdown *breakdown, const char *metric)
{
    for (guint i = 0; breakdown && i < breakdown->figures->len; i++)
        if (text_is(g_array_index(breakdown->figures, FigureChoice, i).metric, metric))
            return g_array_index(breakdown->figures, FigureChoice, i);
    return (FigureChoice){ metric, metric, NAN };
}
