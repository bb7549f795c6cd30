/* Makes a run's result, together with the evidence that is only in its directory: the parts of each suspect
 * node, and the text of its logs. These are read at once, because the directory may be a temporary copy of a
 * zip. */
#pragma once

#include "model/result.h"
#include "run/run.h"

/* RUN must outlive the result. */
Result *run_result(const Run *run);

/* Reads the suspects' logs for a RESULT that came from ZIP, of which only the journal and the snapshots were
 * unpacked into DIR. A log that cannot be read stays empty, and the report says so. */
void run_read_zipped_logs(const Result *result, const char *zip, const char *dir);
