/* Finds the GPUs of a single machine at three levels: those that are present, those that are also usable, and
 * those that this process was also granted. */
#pragma once

#include "node/machine.h"

/* Fills in NODE's GPUs, and what its MachineDetails say of them, from this machine. */
void machine_find_gpus(Node *node, Pool *pool, const MachineRequest *request);

/* As machine_find_gpus, but from a driver's report alone. */
void machine_take_gpus(Node *node, Pool *pool, const GpuDriver *driver);

void machine_ask_opencl(Node *node, Pool *pool, double seconds);

/* If NODE shows no GPU at all, marks its GPUs as unknown or, if VENDOR's visibility variable is set, believes
 * that. */
void machine_presume_gpus(Node *node, Pool *pool, const GpuVendor *vendor);
