#include "report/fleet.h"

#include "base/text.h"

/* MODEL is an array of words, in which CORDON_NODE stands for NODE. */
static json_t *command_for(const json_t *model, const char *node)
{
    g_autoptr(GPtrArray) words = words_new();
    EACH_JSON(word, model) {
        g_auto(GStrv) parts = g_strsplit(json_string_value(word) ?: "", CORDON_NODE, -1);
        g_ptr_array_add(words, g_strjoinv(node, parts));
    }
    g_autofree char *line = text_shell_words(words_end(words));
    return json_text(line);
}

/* The command OWN for each of NODES. If a retest's engine has no such command, this uses the one that the
 * first run saved under KEY. */
static json_t *commands_for(const Result *result, char **own, const char *key, const GPtrArray *nodes)
{
    json_auto_t *model =
        own ? json_words((const char *const *)own)
            : json_incref(json_at(json_at(result->record->suite->fleet.retest, "scheduler"), key));
    json_t *commands = json_array();
    EACH(const char, node, nodes)
        if (json_array_size(model))
            json_array_append_new(commands, command_for(model, node));
    return commands;
}

json_t *fleet_cordon_commands(const Result *result)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    EACH(const Suspect, suspect, result->suspects)
        if (suspect->kind == SUSPECT_NODE)
            g_ptr_array_add(nodes, (void *)suspect->name);
    return commands_for(result, result->record->engine.cordon, "cordon", nodes);
}

json_t *fleet_uncordon_commands(const Result *result)
{
    const EngineFacts *own = &result->record->engine;
    /* A node that ran a job in the reservation has been resumed already. */
    json_t *commands =
        commands_for(result, own->uncordon, "uncordon", own->unreserve ? NULL : result->cleared);
    if (!array_length(result->cleared))
        return commands;
    g_autoptr(GPtrArray) left = words_new(), list = words_new();
    EACH(const char, name, result->uncleared)
        words_add(left, name, NULL);
    g_ptr_array_add(list, g_strjoinv(",", (char **)words_end(left)));
    json_auto_t *last = result->uncleared->len ? commands_for(result, own->reserve, "reserve", list)
                                               : commands_for(result, own->unreserve, "unreserve", list);
    json_array_extend(commands, last);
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
