/* What a site's power command prints. */
#include "telemetry/power-reading.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(Error) err = NULL;
    double watts;
    if (power_reading_parse(text, &watts, &err))
        g_assert_true(!err && watts > 0 && watts <= POWER_MOST_WATTS);
    else
        g_assert_true(g_utf8_validate(err->message, -1, NULL));
    return 0;
}
