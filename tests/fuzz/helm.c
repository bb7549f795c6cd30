/* Any values file is either refused with an error, or becomes a suite that loads. */
#include "suite/helm.h"
#include "base/data/decode.h"

#include "base/text.h"
#include "suite/load.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Problems) problems = problems_new();
    g_autofree char *text = text_decode("fuzz", (const char *)data, size, NULL);
    g_autoptr(YamlNode) values = text ? yaml_parse("fuzz", text, YAML_REPEATED_KEYS, problems) : NULL;
    if (!values)
        return 0;
    g_autofree char *translated = helm_translate(values, problems);
    g_assert_true(!translated == (problems->errors > 0));
    g_autoptr(YamlNode) root = translated ? yaml_parse("suite", translated, YAML_STRICT, problems) : NULL;
    g_autoptr(Suite) suite = root ? suite_from_node(root, "/", NULL, problems) : NULL;
    g_assert_true(!suite == !translated);
    return 0;
}
