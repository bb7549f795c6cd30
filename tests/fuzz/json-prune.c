/* Pruning a text must give what pruning its tree does. */
#include "base/data/json-prune.h"
#include "base/data/json.h"
#include "base/text.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void prune_tree(json_t *tree)
{
    const char *key;
    json_t *value;
    json_object_del(tree, "a");
    json_object_del(tree, "spec");
    json_object_foreach(tree, key, value)
        prune_tree(value);
    EACH_JSON(item, tree)
        prune_tree(item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *text = memcpy(g_malloc(size), data, size);
    json_auto_t *tree = json_loadb(text, size, 0, NULL);
    bool spelt_out = !memmem(text, size, "\\u", 2);
    size_t left = json_prune(text, size, WORDS("a", "spec"));
    g_assert_cmpuint(left, <=, size);
    json_auto_t *pruned = json_loadb(text, left, 0, NULL);
    prune_tree(tree);
    g_assert_true(!tree || (pruned && (!spelt_out || json_equal(tree, pruned))));
    return 0;
}
