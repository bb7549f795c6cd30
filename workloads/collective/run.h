/* One rank's part in a run, from meeting the others to rank 0's summary. */
#pragma once

#include "workloads/collective/launch.h"
#include "workloads/collective/sweep.h"
#include "workloads/device/device.h"

typedef struct {
    Sweep sweep;
    Launch launch;
    DeviceInfo device;
    long ranks; /* how many ranks there must be, or 0 for any */
    double timeout;
} RankSettings;

bool collective_run(const RankSettings *settings, Trial *trial, Error **err);
