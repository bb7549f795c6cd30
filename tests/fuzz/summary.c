#include "readers/summary.h"
#include "base/data/decode.h"
#include "base/text.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Problems) problems = problems_new();
    g_autofree char *text = text_decode("fuzz", (const char *)data, size, NULL),
                    *shown = text_printable((const char *)data, size);
    g_assert_true(g_utf8_validate(shown, -1, NULL) && !strchr(shown, '\033'));
    json_auto_t *summary = text ? json_parse("fuzz", text, NULL) : NULL;
    if (summary)
        summary_check(summary, "fuzz", problems);
    return 0;
}
