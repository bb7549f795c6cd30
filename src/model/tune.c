#include "model/tune.h"

static bool read_value(void *member, const json_t *json)
{
    TuneValue *value = member;
    value->on = json_is_true(json);
    bool is_number = json_as_double.read(&value->number, json),
         is_text = json_as_text.read(&value->text, json);
    return value->on || is_number || is_text;
}

static json_t *write_value(const void *member)
{
    const TuneValue *value = member;
    return value->on     ? json_true()
           : value->text ? json_text(value->text)
                         : json_as_double.write(&value->number);
}

const JsonType json_as_tune_value = { read_value, write_value };

static const JsonKey setting_keys[] = {
    { "setting", &json_as_text, offsetof(TuneSetting, name) },
    { "value", &json_as_tune_value, offsetof(TuneSetting, value) },
    { "gpu", &json_as_count, offsetof(TuneSetting, gpu), .optional = true },
    { "uuid", &json_as_text, offsetof(TuneSetting, uuid), .optional = true },
    { "how", &json_as_text, offsetof(TuneSetting, how), .optional = true },
    { "cpus", &json_as_count, offsetof(TuneSetting, cpus), .optional = true },
    { 0 },
};

GPtrArray *tune_settings_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

TuneSetting *tune_settings_add(GPtrArray *settings, const char *name)
{
    TuneSetting *setting = g_new(TuneSetting, 1);
    json_struct_init(setting_keys, setting);
    setting->name = name;
    g_ptr_array_add(settings, setting);
    return setting;
}

json_t *tune_settings_to_json(const GPtrArray *settings)
{
    json_t *array = json_array();
    EACH(const TuneSetting, setting, settings)
        json_array_append_new(array, json_struct_write(setting_keys, setting, NULL));
    return array;
}

static void tuned_node_free(void *node)
{
    g_ptr_array_unref(((TunedNode *)node)->settings);
    g_free(node);
}

GHashTable *tuned_nodes_from_json(const json_t *object)
{
    GHashTable *nodes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, tuned_node_free);
    const char *name;
    json_t *settings, *item;
    size_t i;
    json_object_foreach((json_t *)object, name, settings) {
        TunedNode *node = g_new(TunedNode, 1);
        *node = (TunedNode){ g_intern_string(name), tune_settings_new() };
        json_array_foreach(settings, i, item)
            json_decref(json_struct_read(setting_keys, tune_settings_add(node->settings, NULL), item));
        g_hash_table_insert(nodes, (void *)node->name, node);
    }
    return nodes;
}

const TunedNode *tuned_nodes_find(GHashTable *nodes, const char *name)
{
    if (!nodes || g_hash_table_size(nodes) != 1)
        return nodes && name ? g_hash_table_lookup(nodes, name) : NULL;
    g_autoptr(GList) only = g_hash_table_get_values(nodes);
    return only->data;
}
