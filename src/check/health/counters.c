#include "check/health/counters.h"

#include "base/quantity.h"

#include <math.h>
#include <string.h>

enum { HOUR = 3600, SHORTEST_SECONDS = 60 }; /* over a shorter time, one error would be a high rate */

void counters_judge(const Inspection *inspection, Layer layer, const CounterRule *rules, const char *part,
                    const Folder *now, const Folder *before)
{
    double hours = fmax(inspection->seconds, SHORTEST_SECONDS) / HOUR;
    for (const CounterRule *rule = rules; rule->file; rule++) {
        double total = folder_number(now, rule->file);
        if (!(total > 0))
            continue;
        double rise = counter_rise(total, folder_number(before, rule->file));
        const char *name = basename(rule->file);
        bool full = total == rule->ceiling;
        if (rise > (full ? 0 : rule->per_hour * hours))
            inspection_note(inspection, layer, rule->health, rule->hint, "%s: %s: %s rose by %.0f%s in %s",
                            part, rule->meaning, name, rise, full ? " or more" : "",
                            inspection->seconds > 0 ? duration_rounded(inspection->seconds).text
                                                    : "the time between the snapshots");
        else if (full)
            inspection_note(inspection, layer, HEALTH_WARN,
                            "clear the counters with 'perfquery -R', and see whether it rises under load",
                            "%s: %s has stopped at its maximum of %.0f, so that a rise cannot be seen", part,
                            name, total);
        else if (rule->worrying > 0 && total >= rule->worrying)
            inspection_note(inspection, layer, HEALTH_WARN, rule->hint, "%s: %s: %s is %.0f in all", part,
                            rule->meaning, name, total);
    }
}
