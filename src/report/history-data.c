/* A history for programs: JSON as schemas/history.schema.json has it, and CSV. */
#include "base/quantity.h"
#include "base/text.h"
#include "report/csv.h"
#include "report/history.h"
#include "report/json.h"

static json_t *date_of(const PastRun *run)
{
    g_autofree char *date = text_date(run->started);
    return json_text(date);
}

static json_t *moment_json(const PastRun *run)
{
    return json_pack("{si so}", "run", (int)run->index, "date", date_of(run));
}

static json_t *series_json(const PastSeries *series)
{
    json_t *runs = json_array(), *values = json_array();
    for (guint i = 0; i < series->values->len; i++) {
        json_array_append_new(runs, json_integer(past_value(series, i)->run->index));
        json_array_append_new(values, json_figure(past_value(series, i)->value));
    }
    return json_pack("{so so so so so}", "node", json_text(series->node), "level",
                     json_figure(past_latest(series)->level), "noise", json_figure(series->noise), "runs",
                     runs, "values", values);
}

/* What names a figure. */
static json_t *figure_json(const PastFigure *figure)
{
    return json_pack("{so si sO so so so ss sb}", "workload", json_text(figure->workload), "revision",
                     figure->revision, "params", figure->params, "case", json_text(figure->label), "metric",
                     json_text(figure->metric), "unit", json_text(figure->unit), "better",
                     better_names[figure->better], "weakest_gpu", figure->weakest);
}

static json_t *figures_json(const History *history, GHashTable *nodes)
{
    json_t *figures = json_array();
    EACH(const PastFigure, figure, history->figures) {
        json_t *object = figure_json(figure), *all = json_array();
        EACH(const PastSeries, series, figure->series)
            if (series_is_chosen(series, nodes))
                json_array_append_new(all, series_json(series));
        json_object_set_new(object, "fleet", figure->fleet ? series_json(figure->fleet) : json_null());
        json_object_set_new(object, "series", all);
        json_array_append_new(figures, object);
    }
    return figures;
}

static json_t *change_json(const LevelChange *change)
{
    json_t *figures = json_array(), *conditions = json_array();
    EACH(const FigureChange, each, change->figures) {
        json_t *object = figure_json(each->figure);
        json_auto_t *rest =
            json_pack("{so so so sb so}", "before", json_figure(each->before), "after",
                      json_figure(each->after), "ratio", json_figure(each->after / each->before), "worse",
                      figure_change_is_worse(each), "nodes", texts_json(each->nodes));
        json_object_update(object, rest);
        json_array_append_new(figures, object);
    }
    EACH(const ConditionChange, each, change->conditions)
        json_array_append_new(
            conditions,
            json_pack("{so so so ss so}", "what", json_text(each->difference.what), "before",
                      json_text(each->difference.base), "after", json_text(each->difference.new), "of",
                      each->of_test ? "test" : "machine", "nodes", texts_json(each->nodes)));
    return json_pack("{ss sb sb so so so so so si so so}", "kind", change->gradual ? "gradual" : "step",
                     "test_changed", change->test_changed, "fleet", change->of_fleet, "first",
                     moment_json(change->first), "last", moment_json(change->last), "earliest",
                     moment_json(change->earliest), "latest", moment_json(change->latest), "nodes",
                     texts_json(change->nodes), "of_nodes", (int)change->of_nodes, "figures", figures,
                     "conditions", conditions);
}

static json_t *repeat_json(const RepeatSuspect *suspect)
{
    return json_pack("{so so si si si so so sb so}", "kind", json_text(suspect->kind), "name",
                     json_text(suspect->name), "runs", (int)suspect->runs, "of_runs", (int)suspect->of_runs,
                     "spells", (int)suspect->spells, "first", moment_json(suspect->first), "last",
                     moment_json(suspect->last), "still", suspect->still, "evidence",
                     json_text(suspect->evidence));
}

static json_t *revision_changes_json(const History *history)
{
    json_t *changes = json_array();
    EACH(const RevisionChange, each, history->revision_changes)
        json_array_append_new(changes, json_pack("{so si si so}", "workload", json_text(each->workload),
                                                 "before", each->before, "after", each->after, "first",
                                                 moment_json(each->first)));
    return changes;
}

char *report_history_json(const History *history, GHashTable *nodes)
{
    json_t *runs = json_array(), *left_out = json_array(), *changes = json_array(), *suspects = json_array();
    EACH(const PastRun, run, history->runs)
        json_array_append_new(runs, json_pack("{so so so so ss sb}", "path", json_text(run->path), "id",
                                              json_text(run->id), "suite", json_text(run->suite), "date",
                                              date_of(run), "verdict", verdict_name(run->verdict), "finished",
                                              run->finished));
    EACH(const LeftOut, each, history->left_out)
        json_array_append_new(
            left_out, json_pack("{so so}", "path", json_text(each->path), "reason", json_text(each->why)));
    EACH(const LevelChange, change, history->changes)
        json_array_append_new(changes, change_json(change));
    EACH(const RepeatSuspect, suspect, history->suspects)
        json_array_append_new(suspects, repeat_json(suspect));
    json_auto_t *whole =
        json_pack("{so so so so si si so so so}", "changes", changes, "revision_changes",
                  revision_changes_json(history), "suspects", suspects, "left_out", left_out, "searched",
                  (int)history->searched, "too_short", (int)history->too_short, "nodes",
                  texts_json(history->nodes), "runs", runs, "figures", figures_json(history, nodes));
    return json_format(whole, STYLE_PRETTY);
}

static void add_rows(GString *out, const GPtrArray *starts, const PastFigure *figure,
                     const PastSeries *series)
{
    g_autoptr(GString) middle = g_string_new(NULL);
    const char *const names[] = { figure->workload,
                                  figure->label,
                                  series->node,
                                  figure->metric,
                                  figure->unit,
                                  better_names[figure->better],
                                  figure->weakest ? "true" : "false" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        csv_add_text(middle, names[i]);
    Figure level;
    for (guint i = 0; i < series->values->len; i++) {
        const PastValue *value = past_value(series, i);
        const LevelChange *change = value->change;
        if (i == 0 || value->level != past_value(series, i - 1)->level)
            level = number_exact(value->level);
        g_string_append(g_string_append(out, starts->pdata[value->run->index]), middle->str);
        g_string_append_printf(out, "%s,%s,%s\r\n", number_exact(value->value).text, level.text,
                               !change                ? ""
                               : change->test_changed ? "test"
                               : change->gradual      ? "gradual"
                                                      : "step");
    }
}

char *report_history_csv(const History *history, GHashTable *nodes)
{
    GString *out = g_string_new(
        "date,run_id,path,workload,case,node,metric,unit,better,weakest_gpu,value,level,change\r\n");
    g_autoptr(GPtrArray) starts = words_new();
    EACH(const PastRun, run, history->runs) {
        GString *start = g_string_new(NULL);
        g_autofree char *date = text_date(run->started);
        csv_add_text(start, date);
        csv_add_text(start, run->id);
        csv_add_text(start, run->path);
        g_ptr_array_add(starts, g_string_free(start, FALSE));
    }
    EACH(const PastFigure, figure, history->figures)
        EACH(const PastSeries, series, figure->series)
            if (series_is_chosen(series, nodes))
                add_rows(out, starts, figure, series);
    return g_string_free(out, FALSE);
}
