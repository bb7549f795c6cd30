#include "run/conclude-telemetry.h"

#include "engine/shim/sensing.h"
#include "judge/flags.h"
#include "telemetry/interpret.h"

void telemetry_conclude(const Job *job)
{
    Attempt *attempt = job->attempt;
    json_t *note = telemetry_interpret(json_object_get(attempt->notes, NOTE_RAW_REPORT));
    json_object_del(attempt->notes, NOTE_RAW_REPORT);
    if (!note)
        return;
    attempt_note(attempt, NOTE_TELEMETRY, note);
    g_autoptr(Error) err = NULL;
    if (attempt->outcome == OUTCOME_OK && !job->member->support &&
        !telemetry_allows(job->member->workload, note, &err))
        attempt_fail_with(attempt, OUTCOME_FAILED, err);
}
