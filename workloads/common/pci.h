/* What sysfs says of the way to a PCI device. An ADDRESS is DOMAIN:BUS:DEVICE.FUNCTION, in either case. */
#pragma once

#include <stdbool.h>

/* The GB/s that the path from the CPU can carry each way: that of the least speed and the least width which
 * its hops are capable of, whatever they run at now. It is 0 if unknown, as in a virtual machine, whose
 * bridges are made up. */
double pci_path_gigabytes(const char *address);

/* Moves the calling thread, and the memory that it takes from now on, to the device's NUMA node, as far as
 * the process was allowed to begin with. Children inherit that, and each call undoes the last. Returns false
 * if neither could be moved. */
bool pci_bind_near(const char *address);

/* What lies between two devices, as in "across one PCIe switch". NULL if unknown. */
const char *pci_distance(const char *one, const char *other);
