/* Compares the GPUs' temperatures during a run. Snapshots are not enough, because a badly cooled GPU may look
 * normal when it is idle. */
#pragma once

#include "model/checkup.h"

/* Fails each GPU in CHECKUP that came near its limit in RECORD's attempts, and was far hotter than the others
 * of its model. */
void heat_compare(Checkup *checkup, const Record *record);
