#include "model/fault.h"

#include "model/builtins.h"

#include <string.h>

/* A shell's, and the dynamic loader's, for a program or a library that is not there or cannot be run. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static bool had_memory_errors(const Attempt *attempt)
{
    if (attempt->telemetry && !attempt->beside)
        EACH(const GpuTelemetry, gpu, attempt->telemetry->gpus)
            if (gpu->ecc_uncorrected > 0)
                return true;
    return false;
}

/* Python and the dynamic loader end with a line of their own when a module or a library is missing. */
static bool lacks_library(const Attempt *attempt)
{
    static const char pattern[] =
        "^(ModuleNotFoundError: |ImportError: |.*: error while loading shared libraries: ).*\\s*\\z";
    return attempt->outcome == OUTCOME_FAILED && attempt->tail &&
           g_regex_match_simple(pattern, attempt->tail, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* hep-score retries whatever fails, and a run in its place must do the same. */
Fault fault_of(const Record *record, const Case *bench_case, const Attempt *attempt)
{
    if (!outcome_is_failure(attempt->outcome) || record->header.hep_score)
        return FAULT_UNKNOWN;
    const Workload *workload =
        attempt->beside ? suite_workload(record->suite, attempt->beside) : bench_case->workload;
    int code = attempt->outcome == OUTCOME_FAILED ? attempt->exit_code : -1;
    bool builtin = workload && workload->builtin;
    if (attempt->wrong_answer || had_memory_errors(attempt) || (builtin && code == BUILTIN_EXIT_WRONG))
        return FAULT_PROVEN;
    /* Outside a fleet, whether a workload fits in its memory may be the very question. */
    bool too_large = attempt->outcome == OUTCOME_OOM && record->suite->fleet.enabled;
    return too_large || lacks_library(attempt) || code == EXIT_CANNOT_RUN || code == EXIT_NOT_FOUND ||
                   (builtin && code == BUILTIN_EXIT_SETUP)
               ? FAULT_SETUP
               : FAULT_UNKNOWN;
}

const char *failure_last_words(const Attempt *attempt)
{
    if (attempt->outcome != OUTCOME_FAILED || attempt->signal || attempt->exit_code == 0 || !attempt->tail)
        return "";
    const char *last = attempt->tail;
    for (const char *at = last; (at = strchr(at, '\n')); at++)
        last = at[1] && !g_ascii_isspace(at[1]) ? at + 1 : last;
    return last;
}
