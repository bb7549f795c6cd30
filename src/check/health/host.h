/* The rules about the host's own parts, a file for each. docs/health-host.md lists them. */
#pragma once

#include "check/health/inspection.h"

void host_judge_cpus(const Inspection *inspection); /* also the balance of memory among NUMA nodes */
void host_judge_edac(const Inspection *inspection);
void host_judge_mounts(const Inspection *inspection);
void host_judge_disks(const Inspection *inspection);
void host_judge_smart(const Inspection *inspection);
void host_judge_chassis(const Inspection *inspection);
