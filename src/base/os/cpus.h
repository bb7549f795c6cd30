/* How many CPUs this process may really use. */
#pragma once

#include "base/error.h"

#include <sched.h>

enum { CPUS_MOST = 8192 };

/* Larger than cpu_set_t, which stops at 1,024. Use the CPU_*_S macros with sizeof(CpuSet). */
typedef struct {
    cpu_set_t parts[CPUS_MOST / CPU_SETSIZE];
} CpuSet;

bool cpuset_parse(const char *list, CpuSet *out, Error **err); /* "0-3,8" */
char *cpuset_format(const CpuSet *set);
int cpuset_count(const CpuSet *set);
bool cpuset_has(const CpuSet *set, int cpu);
CpuSet cpuset_allowed(void); /* the affinity mask */

/* Up to COUNT of the allowed CPUs: those that are the least busy over the next tenth of a second. */
CpuSet cpuset_idlest(int count);

/* The affinity mask's size, or the cgroup quota rounded up if that is less. At least 1. */
int cpus_usable(void);
