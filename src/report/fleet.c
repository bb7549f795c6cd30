#include "report/fleet.h"

#include "base/text.h"

json_t *fleet_cordon_commands(const Result *result)
{
    json_t *commands = json_array();
    char **model = result->record->engine.cordon;
    if (!model)
        return commands;
    EACH(const Suspect, suspect, result->suspects) {
        if (suspect->kind != SUSPECT_NODE)
            continue;
        g_autoptr(GPtrArray) words = words_new();
        for (char **word = model; *word; word++) {
            g_auto(GStrv) parts = g_strsplit(*word, CORDON_NODE, -1);
            g_ptr_array_add(words, g_strjoinv(suspect->name, parts));
        }
        g_autofree char *line = text_shell_words(words_end(words));
        json_array_append_new(commands, json_text(line));
    }
    return commands;
}

static void add_gpus(json_t *serials, const Telemetry *telemetry)
{
    EACH(const GpuTelemetry, gpu, telemetry->gpus) {
        if (!json_at(serials, "gpus"))
            json_object_set_new(serials, "gpus", json_object());
        if (gpu->uuid)
            json_object_set_new(json_at(serials, "gpus"), gpu->uuid, json_text(gpu->serial));
    }
}

json_t *fleet_serials(const Result *result)
{
    json_t *by_node = json_object();
    EACH(const Suspect, suspect, result->suspects)
        if (suspect->kind != SUSPECT_FABRIC)
            EACH(const Node, node, suspect->nodes)
                if (node->name)
                    json_object_set_new(by_node, node->name,
                                        json_is_object(node->serials) ? json_copy(node->serials)
                                                                      : json_object());
    if (json_object_size(by_node) == 0)
        return by_node;
    EACH(const Step, step, result->record->steps)
        EACH(const Attempt, attempt, step->attempts) {
            const char *name = attempt->node                      ? attempt->node
                               : step->bench_case->team->len == 1 ? step->bench_case->node.name
                                                                  : NULL;
            if (name && attempt->telemetry && json_object_get(by_node, name))
                add_gpus(json_object_get(by_node, name), attempt->telemetry);
        }
    return by_node;
}
