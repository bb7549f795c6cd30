#include "run/conclude-telemetry.h"

#include "judge/flags.h"

void telemetry_conclude(const Job *job)
{
    Attempt *attempt = job->attempt;
    g_autoptr(Error) err = NULL;
    if (attempt->outcome == OUTCOME_OK && !job->member->support &&
        !telemetry_allows(job->member->workload, attempt->telemetry, &err))
        attempt_fail_with(attempt, OUTCOME_FAILED, err);
}
