#include "base/os/alarm.h"

#include <math.h>

typedef struct {
    GSource source;
    GSequence *alarms; /* the earliest first */
} AlarmSource;

static guint64 serials;

static int compare_alarms(const void *one, const void *other, G_GNUC_UNUSED void *unused)
{
    const Alarm *a = one, *b = other;
    return a->due != b->due ? (a->due > b->due ? 1 : -1) : (a->serial > b->serial) - (a->serial < b->serial);
}

static Alarm *earliest(GSource *source)
{
    GSequenceIter *first = g_sequence_get_begin_iter(((AlarmSource *)source)->alarms);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static gboolean prepare(GSource *source, int *milliseconds)
{
    const Alarm *first = earliest(source);
    gint64 left = first ? first->due - g_source_get_time(source) : 0;
    *milliseconds = first ? (int)CLAMP((left + 999) / 1000, 0, G_MAXINT) : -1;
    return *milliseconds == 0;
}

static gboolean check(GSource *source)
{
    int unused;
    return prepare(source, &unused);
}

static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc unused, G_GNUC_UNUSED void *no_data)
{
    gint64 now = g_source_get_time(source);
    guint64 newest = serials;
    for (Alarm *alarm; (alarm = earliest(source)) && alarm->due <= now && alarm->serial <= newest;) {
        alarm_clear(alarm);
        alarm->ring(alarm->data);
    }
    return G_SOURCE_CONTINUE;
}

static void set(AlarmSource **source, int priority, Alarm *alarm, double seconds, void (*ring)(void *data),
                void *data)
{
    static GSourceFuncs functions = { prepare, check, dispatch };
    if (!*source) {
        *source = (AlarmSource *)g_source_new(&functions, sizeof **source);
        (*source)->alarms = g_sequence_new(NULL);
        g_source_set_priority(&(*source)->source, priority);
        g_source_set_can_recurse(&(*source)->source, TRUE);
        g_source_attach(&(*source)->source, NULL);
    }
    alarm_clear(alarm);
    *alarm = (Alarm){ NULL, g_get_monotonic_time() + (gint64)ceil(seconds * G_USEC_PER_SEC), ++serials, ring,
                      data };
    alarm->place = g_sequence_insert_sorted((*source)->alarms, alarm, compare_alarms, NULL);
}

void alarm_set(Alarm *alarm, double seconds, void (*ring)(void *data), void *data)
{
    static AlarmSource *source;
    set(&source, G_PRIORITY_DEFAULT, alarm, seconds, ring, data);
}

void alarm_set_idle(Alarm *alarm, double seconds, void (*ring)(void *data), void *data)
{
    static AlarmSource *source;
    set(&source, G_PRIORITY_LOW, alarm, seconds, ring, data);
}

void alarm_clear(Alarm *alarm)
{
    g_clear_pointer(&alarm->place, g_sequence_remove);
}
