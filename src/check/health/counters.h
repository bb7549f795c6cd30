/* The error counters of a network port, which are judged by how fast they rise. */
#pragma once

#include "check/health/folder.h"
#include "check/health/inspection.h"

typedef struct {
    const char *file;
    Health health;   /* the finding's health if the rise exceeds the limit */
    double per_hour; /* the limit; 0 allows no rise at all */
    double worrying; /* a total that warns even without a rise, or 0 */
    double ceiling;  /* where it stops counting; 0 if it does not */
    const char *meaning, *hint;
} CounterRule;

/* Returns how much a counter rose, or NaN if either value is NaN. A counter that fell was reset, and has
 * counted from zero since. */
static inline double counter_rise(double now, double before)
{
    return now < before ? now : now - before;
}

/* Judges the counters of PART by RULES, which end with an empty one. BEFORE may be NULL. */
void counters_judge(const Inspection *inspection, Layer layer, const CounterRule *rules, const char *part,
                    const Folder *now, const Folder *before);
