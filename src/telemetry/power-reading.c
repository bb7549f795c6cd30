#include "telemetry/power-reading.h"

#include "base/quantity.h"
#include "base/text.h"

#define BARE "\\A(?:\\xef\\xbb\\xbf)?\\s*([-+.0-9e]+)[ \\t]*(?:W|Watts?)?\\s*\\z"
#define DCMI "^[ \\t]*(?:Instantaneous power reading|Current Power)[ \\t]*:[ \\t]*(\\S+)[ \\t]+Watts"
#define DCMI_OFF "^[ \\t]*(?:Power reading state is|Power Measurement)[ \\t]*:[ \\t]*(?:deactivated|not )"
#define FLAGS (G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW)

/* The group of PATTERN, if that matches exactly once. Two readings could be of two nodes, or of two supplies.
 */
static char *only_match(const char *pattern, const char *output)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, FLAGS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *found = g_regex_match(regex, output, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return found && !g_match_info_next(match, NULL) ? g_steal_pointer(&found) : NULL;
}

bool power_reading_parse(const char *output, double *watts, Error **err)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(output));
    if (!*trimmed)
        return error_set(err, "printed nothing");
    if (g_regex_match_simple(DCMI_OFF, output, FLAGS, 0))
        return error_set(err, "says that the BMC is not measuring power");
    g_autofree char *number = only_match(BARE, output) ?: only_match(DCMI, output);
    if (!number || !number_parse(number, watts, NULL)) {
        g_autofree char *shown = text_excerpt(trimmed, 60);
        return error_set(err, "printed '%s', and not one number of watts", shown);
    }
    return (*watts > 0 && *watts <= POWER_MOST_WATTS) ||
           error_set(err, "printed %s W, which no running node draws", number_exact(*watts).text);
}
