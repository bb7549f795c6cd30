/* A config is refused or becomes a suite, and printing it keeps its hash, on which resume relies. */
#include "base/data/decode.h"
#include "base/data/yaml.h"
#include "base/text.h"
#include "hepscore/config/python.h"
#include "hepscore/translate.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Problems) problems = problems_new();
    g_autofree char *text = text_decode("input", (const char *)data, size, NULL);
    g_autoptr(YamlNode) root = text ? yaml_parse("input", text, YAML_REPEATED_KEYS, problems) : NULL;
    if (!root || problems->errors)
        return 0;
    g_autoptr(YamlNode) suite = hep_translate(root, problems);
    g_assert_true(!suite == (problems->errors > 0));
    if (!suite)
        return 0;
    g_autofree char *printed = python_yaml(root);
    g_autoptr(YamlNode) again = yaml_parse("printed", printed, YAML_REPEATED_KEYS, problems);
    g_assert_nonnull(again);
    g_autofree char *before = python_hash(root), *after = python_hash(again);
    g_assert_cmpstr(before, ==, after);
    return 0;
}
