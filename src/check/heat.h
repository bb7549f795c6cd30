/* A GPU that is badly cooled may look like any other when it is idle, which is when snapshots are taken. */
#pragma once

#include "model/checkup.h"

/* Fails each GPU of CHECKUP that came near its limit in RECORD's attempts, and was far hotter than its like.
 */
void heat_compare(Checkup *checkup, const Record *record);
