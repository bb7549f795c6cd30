/* The result of a run, with the evidence that only its directory has: what each suspect node is made of, and
 * the text of its logs. They are read at once, since the directory may be a zip that is unpacked for a
 * moment.
 */
#pragma once

#include "model/result.h"
#include "run/run.h"

/* RUN must outlive it. */
Result *run_result(const Run *run);

/* For a RESULT that was read from ZIP by way of DIR, into which only its journal and snapshots were unpacked.
 * A report says of a log that cannot be had that it is not copied. */
void run_read_zipped_logs(const Result *result, const char *zip, const char *dir);
