/* A buffer on a device whose contents are known, and which the device itself checks against them. */
#pragma once

#include "workloads/device/device.h"
#include "workloads/patterns/cells.h"

typedef struct {
    Device *device;
    DeviceKernel *kernel;
    DeviceBuffer *wrong; /* its WrongCells */
} Sweeper;

typedef struct {
    const Sweeper *sweeper;
    DeviceBuffer *buffer;
    uint64_t address, size; /* in bytes; the address is its place among the sweeper's regions */
    Contents holds;
} Region;

/* The device owns what these two make. SIZE is a whole number of cells. */
bool sweeper_init(Sweeper *sweeper, Device *device, Error **err);
bool region_init(Region *region, const Sweeper *sweeper, uint64_t address, uint64_t size, Error **err);

/* Queues a check of what the region should hold, which leaves NEXT in its place. */
bool region_sweep(Region *region, Contents next, bool downwards, Error **err);

/* Waits for the sweeps, and fails with the address and the bits of a cell that they found wrong. */
bool sweeper_verify(const Sweeper *sweeper, Error **err);

/* Plants a wrong cell at the region's end, and fails unless a sweep finds that one and no other. */
bool region_prove(Region *region, Error **err);
