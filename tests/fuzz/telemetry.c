/* The sensors' part of a shim's report, which comes from inside the workload's container. */
#include "model/safety.h"
#include "telemetry/interpret.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    json_auto_t *report = json_parse("report", text, NULL);
    g_autoptr(Attempt) attempt = attempt_new();
    attempt->telemetry = telemetry_interpret(report);
    if (!attempt->telemetry)
        return 0;
    g_autoptr(GPtrArray) team = g_ptr_array_new();
    safety_apply(&(Record){ 0 }, &(Case){ .workload = &(Workload){ 0 }, .team = team }, attempt);

    /* Whatever was made of it must come back from the journal unchanged. */
    g_autoptr(Telemetry) reread = NULL;
    json_auto_t *written = json_as_telemetry.write(&attempt->telemetry);
    json_as_telemetry.read(&reread, written);
    json_auto_t *rewritten = json_as_telemetry.write(&reread);
    g_assert_true(json_equal(written, rewritten));
    return 0;
}
