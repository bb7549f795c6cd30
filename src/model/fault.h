/* Whose fault a failed attempt is. That decides whether it is retried, and whether anything is blamed. */
#pragma once

#include "model/record.h"

typedef enum {
    FAULT_UNKNOWN, /* it spends a retry, and with none left its case fails */
    FAULT_SETUP,   /* it says nothing of the machine: its case is not judged, and a resume tries it again */
    FAULT_PROVEN,  /* a wrong answer, or hardware that erred: its case fails, whatever retries are left */
} Fault;

Fault fault_of(const Record *record, const Case *bench_case, const Attempt *attempt);

/* The end of a failed ATTEMPT's log, from its last line that is not indented, as a hint or a trace is. It is
 * empty unless the attempt itself exited with an error, which its last line may then explain. */
const char *failure_last_words(const Attempt *attempt);

/* What to do about a fault of the set-up, if the attempt has no hint of its own. */
#define SETUP_HINT "mend what its last lines name; then resume, or run anew if you changed the suite"
