/* The sensors' part of a shim's report, which comes from inside the workload's container. */
#include "judge/flags.h"
#include "telemetry/interpret.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    json_auto_t *report = json_parse("report", text, NULL), *note = telemetry_interpret(report);
    g_autoptr(Error) err = NULL;
    if (note) {
        telemetry_allows(&(Workload){ 0 }, note, &err);
        g_free(json_format(note, STYLE_COMPACT));
    }
    return 0;
}
