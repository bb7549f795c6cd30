/* Whose fault a failed attempt is. That decides whether it is retried, and whether anything is blamed. */
#pragma once

#include "model/record.h"

typedef enum {
    FAULT_UNKNOWN, /* it uses up a retry, and its case fails if none is left */
    FAULT_SETUP,   /* it says nothing of the machine: its case is not judged, and a resume tries it again */
    FAULT_PROVEN,  /* a wrong answer, or hardware that erred: its case fails, whatever retries are left */
} Fault;

Fault fault_of(const Record *record, const Case *bench_case, const Attempt *attempt);

/* The end of a failed ATTEMPT's log, from its last line that is not indented. Indented lines are usually a
 * hint or a stack trace. The result is empty unless the attempt itself exited with an error. */
const char *failure_last_words(const Attempt *attempt);

/* What to do about a fault of the set-up, if the attempt has no hint of its own. */
#define SETUP_HINT "fix what its last lines name; then resume, or start a new run if you changed the suite"
