#include "engine/kubernetes/patch.h"

#include <glib.h>

static const char *merge_key(const json_t *list)
{
    static const char *const keys[] = { "mountPath", "name" };
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
        size_t having = 0;
        while (json_object_get(json_array_get(list, having), keys[k]))
            having++;
        if (having && having == json_array_size(list))
            return keys[k];
    }
    return NULL;
}

static void merge_list(json_t *target, const json_t *patch, const char *key)
{
    size_t i;
    const json_t *item;
    json_array_foreach(patch, i, item) {
        size_t at = 0;
        while (at < json_array_size(target) &&
               !json_equal(json_object_get(json_array_get(target, at), key), json_object_get(item, key)))
            at++;
        if (at == json_array_size(target))
            json_array_append_new(target, json_object());
        patch_apply(json_array_get(target, at), item);
    }
}

void patch_apply(json_t *target, const json_t *patch)
{
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)patch, key, value) {
        json_t *old = json_object_get(target, key);
        if (json_is_null(value))
            json_object_del(target, key);
        else if (json_is_object(value) && json_is_object(old))
            patch_apply(old, value);
        else if (json_is_array(old) && merge_key(value))
            merge_list(old, value, merge_key(value));
        else
            json_object_set_new(target, key, json_deep_copy(value));
    }
}
