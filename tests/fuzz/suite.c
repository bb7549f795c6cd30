/* Any bytes are either refused, or a suite whose resolved form reads back with the same hash. */
#include "base/data/decode.h"
#include "base/text.h"
#include "suite/load.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Problems) problems = problems_new();
    g_autofree char *text = text_decode("fuzz", (const char *)data, size, NULL);
    g_autoptr(YamlNode) root = text ? yaml_parse("fuzz", text, YAML_STRICT, problems) : NULL;
    g_autoptr(Suite) suite = root ? suite_from_node(root, "/", NULL, problems) : NULL;
    if (!suite)
        return 0;
    g_autofree char *saved = json_format(suite->resolved, STYLE_PRETTY);
    json_auto_t *resolved = json_parse("saved", saved, NULL);
    g_autoptr(YamlNode) tree = yaml_node_from_json(resolved, "saved");
    g_autoptr(Suite) again = suite_from_node(tree, "/", NULL, problems);
    g_assert_cmpstr(again ? again->hash : saved, ==, suite->hash);
    return 0;
}
