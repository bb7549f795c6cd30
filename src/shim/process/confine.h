/* The limits that are really in force where the shim runs, read from inside. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_CPUS = 8192 };

/* Zero or NULL where nothing was asked for. */
typedef struct {
    double cpus, memory;
    const char *cpuset; /* as the kernel would print it */
} Limits;

/* Returns the UNMET_ name of the first limit in WANTED that is not in force, and describes in WHY what was
 * found instead. Returns NULL if all are in force. */
const char *limits_unmet(const Limits *wanted, char *why, size_t size);

/* The CPUs and memory that this process can really use: the tightest limit, or else all that the machine
 * has. */
double limits_usable_cpus(void);
double limits_usable_memory(void);

/* The control groups that the runner made for the shim, and for each the group to return to. */
typedef struct {
    const char *made[2], *home[2];
    int count;
} Groups;

/* groups_join moves this process into the groups, and limits_unmet finds out whether that worked.
 * groups_leave moves it back and removes them. */
void groups_join(const Groups *groups);
void groups_leave(const Groups *groups);

/* Confines this process to the CPUs in LIST, as far as it is allowed to. */
void limits_pin(const char *list);
/* Confines this process to COUNT of its allowed CPUs, skipping the FIRST so many. */
void limits_take(int first, double count);

/* How many processes our cgroup has lost to the out-of-memory killer. */
long limits_oom_kills(void);

/* Cumulative counters. */
typedef struct {
    double limit_hits; /* how often our cgroup has reached its memory limit */
    double pages_out;  /* pages that the whole machine has written to swap */
} SwapCounts;

SwapCounts limits_swap_counts(void);

/* Whether, since BEFORE, our cgroup has reached its memory limit and swap has let it go on. */
bool limits_escaped_to_swap(const SwapCounts *before);

/* Reads FILE of our cgroup for CONTROLLER, in v1 or v2. */
bool cgroup_read(const char *controller, const char *file, char *text, size_t size);

/* Reads cpu.stat of the cgroup that has the tightest CPU quota, since only that group counts the throttled
 * time. */
bool cgroup_read_throttling(char *text, size_t size);
