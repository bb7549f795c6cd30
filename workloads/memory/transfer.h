/* The link between the host and a device, from page-locked memory. */
#pragma once

#include "workloads/common/meter.h"
#include "workloads/device/device.h"

/* Sends SIZE bytes there and back, different ones each time, and compares them. Rates are in GB/s. */
bool transfer_measure(Device *device, size_t size, double duration, Meter *to_device, Meter *from_device,
                      Error **err);
