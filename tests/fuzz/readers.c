#include "readers/formats.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const ToolFormat *const *format = tool_formats; *format; format++) {
        g_autoptr(GPtrArray) runs = formats_read(*format, "fuzz", (const char *)data, size, NULL);
        g_assert_cmpuint(runs->len, >, 0);
        EACH(const ToolRun, run, runs) {
            const Attempt *attempt = run->attempt;
            json_auto_t *saved = attempt_to_json(attempt);
            g_assert_true(attempt->outcome == OUTCOME_OK ? attempt->samples->len > 0
                                                         : attempt->reason != NULL);
            g_assert_cmpuint(json_object_size(json_at(saved, "metrics")), ==, attempt->samples->len);
        }
    }
    return 0;
}
