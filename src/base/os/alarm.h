/* Timers on the default main loop, for uses that may need thousands at once. GLib checks every one of its
 * sources in each turn of the loop, so all alarms share one source. */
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

/* As alarm_set, but RING is called only when the loop has nothing else to do. */
void alarm_set_idle(Alarm *alarm, double seconds, void (*ring)(void *data), void *data);

void alarm_clear(Alarm *alarm);

static inline bool alarm_is_set(const Alarm *alarm)
{
    return alarm->place;
}
