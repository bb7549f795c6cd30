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

/* The first of WANTED that is not in force, as an UNMET_ name, or NULL if all are. WHY then says what was
 * found. */
const char *limits_unmet(const Limits *wanted, char *why, size_t size);

/* What a process here can really use: all that there is, or the tightest limit on it. */
double limits_usable_cpus(void);
double limits_usable_memory(void);

/* Control groups that were made for us, each with the one that we come from. */
typedef struct {
    const char *made[2], *home[2];
    int count;
} Groups;

/* Moves this process in; limits_unmet finds out whether that worked. Leaving removes them. */
void groups_join(const Groups *groups);
void groups_leave(const Groups *groups);

/* Confines this process to the CPUs in LIST, as far as it is allowed to. */
void limits_pin(const char *list);
/* Likewise to COUNT of those that it has, passing over the FIRST. */
void limits_take(int first, double count);

/* How many processes our cgroup has lost to the out-of-memory killer. */
long limits_oom_kills(void);

/* Counts that only grow. */
typedef struct {
    double limit_hits; /* how often our cgroup has reached its memory limit */
    double pages_out;  /* that the machine has written to swap */
} SwapCounts;

SwapCounts limits_swap_counts(void);

/* Whether, since BEFORE, our cgroup has reached its memory limit and swap has let it go on. */
bool limits_escaped_to_swap(const SwapCounts *before);

/* Reads FILE of our cgroup for CONTROLLER, in v1 or v2. */
bool cgroup_read(const char *controller, const char *file, char *text, size_t size);

/* Reads cpu.stat of the cgroup whose quota holds us back, since no other counts that time. */
bool cgroup_read_throttling(char *text, size_t size);
