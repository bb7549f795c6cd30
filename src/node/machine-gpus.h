/* The GPUs of a single machine: those that are present, those of them that are usable, and those of these
 * that this process was granted. */
#pragma once

#include "node/machine.h"

/* Fills in NODE's GPUs, and what its MachineDetails say of them, from this machine. */
void machine_find_gpus(Node *node, Pool *pool, const MachineRequest *request);

/* Likewise from nothing but a driver's report. */
void machine_take_gpus(Node *node, Pool *pool, const GpuDriver *driver);

void machine_ask_opencl(Node *node, Pool *pool, double seconds);

/* If NODE shows no GPU at all, makes its GPUs unknown, or takes VENDOR's visibility variable at its word. */
void machine_presume_gpus(Node *node, Pool *pool, const GpuVendor *vendor);
