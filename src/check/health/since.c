#include "check/health/since.h"

#include "base/os/clock.h"
#include "base/quantity.h"

#include <string.h>

bool since_parse(const char *text, Since *since, Error **err)
{
    *since = (Since){ 0 };
    if (duration_parse(text, &since->seconds, NULL) && since->seconds > 0)
        return true;
    /* GLib wants the time in full. */
    size_t length = strlen(text);
    g_autofree char *full = g_strconcat(text,
                                        length == strlen("2026-01-31")         ? "T00:00:00"
                                        : length == strlen("2026-01-31T12:00") ? ":00"
                                                                               : "",
                                        NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(full, utc);
    *since = (Since){ .date = date ? (double)g_date_time_to_unix(date) : 0 };
    if (date && since->date <= clock_date())
        return true;
    error_set(err, date ? "'%s' is in the future" : "'%s' is neither a duration nor a date", text);
    return error_hint(err,
                      "write one such as 2h, 2026-01-31 or 2026-01-31T12:00; a time is in UTC unless it ends "
                      "with a zone, as in 2026-01-31T12:00:00+01:00");
}
