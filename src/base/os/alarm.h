/* Timers on the default main loop, for what there may be thousands of. GLib looks at each of its own sources
 * in every turn of the loop, and these share one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* All zeros is an alarm that is not set. One that is set must not be moved or freed. */
typedef struct {
    GSequenceIter *place;
    gint64 due;
    guint64 serial;
    void (*ring)(void *data);
    void *data;
} Alarm;

/* Calls RING once, in a later turn of the main loop and at least SECONDS from now, unless the alarm is set
 * again or cleared first. Alarms that are due together ring in the order in which they were set. */
void alarm_set(Alarm *alarm, double seconds, void (*ring)(void *data), void *data);

/* Likewise, but it rings only in a turn in which the loop has nothing else to do. */
void alarm_set_idle(Alarm *alarm, double seconds, void (*ring)(void *data), void *data);

void alarm_clear(Alarm *alarm);

static inline bool alarm_is_set(const Alarm *alarm)
{
    return alarm->place;
}
