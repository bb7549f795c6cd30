#include "workloads/collective/sweep.h"

#include "base/quantity.h"

#include <math.h>
#include <string.h>

const char *const place_names[PLACES] = { "out of place", "in place" };

bool size_parse(const char *text, size_t *bytes, Error **err)
{
    static const char *const units[] = { "", "b", "k", "ki", "kib", "m", "mi", "mib", "g", "gi", "gib" };
    size_t digits = strspn(text, "0123456789.");
    g_autofree char *number = g_strndup(text, digits);
    double value;
    for (int i = 0; i < (int)G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(text + digits, units[i]) == 0 && number_parse(number, &value, NULL) &&
            (value = ldexp(value, (i + 1) / 3 * 10)) >= 1 && value <= 0x1p40) {
            *bytes = (size_t)value;
            return true;
        }
    return error_set(err, "expected a size from 1 to 1024G, such as 512, 64K or 1G, found '%s'", text);
}

int sweep_sizes(const Sweep *sweep, size_t sizes[MOST_SIZES])
{
    int count = 0;
    for (size_t size = sweep->least; size <= sweep->most;
         size = sweep->factor > 1 ? size * (size_t)sweep->factor : size + sweep->step) {
        if (count == MOST_SIZES)
            return count + 1;
        sizes[count++] = size;
    }
    return count;
}

void sweep_fit(Sweep *sweep, int ranks, size_t largest)
{
    if (sweep->per_rank)
        sweep->least = sweep->most = MIN(sweep->per_rank * (size_t)ranks, largest);
}
