#include "base/data/decode.h"
#include "base/text.h"
#include "provision/sdi.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = text_decode("fuzz", (const char *)data, size, NULL);
    if (!text)
        return 0;
    g_autoptr(GString) changes = g_string_new(NULL);
    json_auto_t *selector = sdi_selector_parse(text, NULL) ?: json_object(),
                *catalog = sdi_catalog_parse("fuzz", text, NULL),
                *plans = catalog ? sdi_catalog_edit(catalog, "train", 1, selector, changes, NULL) : NULL;
    if (!plans)
        return 0;
    g_free(sdi_node_obstacle(json_array_get(plans, 0), catalog));

    /* What it writes reads back, and a second edit finds nothing to change. */
    g_autofree char *value = sdi_catalog_encode(catalog);
    json_auto_t *again = sdi_catalog_parse("fuzz", value, NULL);
    if (again)
        json_decref(sdi_catalog_edit(again, "train", 1, selector, g_string_truncate(changes, 0), NULL));
    g_assert_true(again && changes->len == 0);
    return 0;
}
