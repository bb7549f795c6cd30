#include "engine/slurm/allowance.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

LimitPlace allowance_place(const char *reason)
{
    /* In each pattern the first group is what is counted. */
    static const struct {
        const char *pattern, *records, *jobs, *submitted, *resources;
    } rows[] = {
        { "^QOSGrp(\\w+?)(Limit)?$", "qos", "GrpJobs", "GrpSubmitJobs", "GrpTRES" },
        { "^QOSMax(\\w+)PerUser(Limit)?$", "qos", "MaxJobsPU", "MaxSubmitJobsPU", "MaxTRESPU" },
        { "^Max(\\w+)PerAccount$", "qos", "MaxJobsPA", "MaxSubmitJobsPA", "MaxTRESPA" },
        { "^AssocGrp(\\w+?)(Limit)?$", "assoc", "GrpJobs", "GrpSubmitJobs", "GrpTRES" },
        { "^AssocMax(Jobs|SubmitJob)Limit$", "assoc", "MaxJobs", "MaxSubmitJobs", NULL },
    };
    static const char *const resources[][2] = { { "Cpu", "cpu" },    { "Mem", "mem" },
                                                { "Memory", "mem" }, { "Node", "node" },
                                                { "GRES", "gres/" }, { "Billing", "billing" } };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) parts = g_regex_split_simple(rows[i].pattern, reason, G_REGEX_RAW, 0);
        const char *what = g_strv_length(parts) > 1 ? parts[1] : "";
        if (text_is(what, "Jobs") || g_str_has_prefix(what, "SubmitJob"))
            return (LimitPlace){ rows[i].records, *what == 'J' ? rows[i].jobs : rows[i].submitted, NULL };
        for (size_t j = 0; j < G_N_ELEMENTS(resources); j++)
            if (text_is(what, resources[j][0]))
                return (LimitPlace){ rows[i].records, rows[i].resources, resources[j][1] };
    }
    return (LimitPlace){ 0 };
}

/* A limit is written LIMIT(USED), with N or nothing for none. The result is NaN if none is set. */
static double highest_limit(const char *records, const char *key, const char *resource)
{
    g_autofree char *name = resource ? g_regex_escape_string(resource, -1) : NULL,
                    *within = resource ? g_strdup_printf("(?:\\S*,)?%s=", name) : g_strdup(""),
                    *pattern = g_strdup_printf("\\b%s=%s([0-9]+)\\(", key, within);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    double highest = NAN;
    for (bool more = regex && g_regex_match(regex, records, 0, &match); more;
         more = g_match_info_next(match, NULL)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        highest = fmax(highest, g_ascii_strtod(digits, NULL));
    }
    return highest;
}

/* Memory has a unit, and its limits are in MiB. */
static double amount_in(const char *text)
{
    static const char units[] = "MGTP";
    char *unit;
    double amount = g_ascii_strtod(text, &unit);
    return *unit && strchr(units, *unit) ? amount * pow(1024, (double)(strchr(units, *unit) - units))
                                         : amount;
}

const char *allowance_excess(const LimitPlace *place, const char *records, const char *request, Pool *pool)
{
    if (!place->counted)
        return highest_limit(records, place->key, NULL) == 0 ? "the limit is 0" : NULL;
    g_auto(GStrv) items = g_strsplit(request, ",", -1);
    for (char **item = items; *item; item++) {
        char *amount = *item;
        strsep(&amount, "=");
        double limit = amount && g_str_has_prefix(*item, place->counted)
                           ? highest_limit(records, place->key, *item)
                           : NAN;
        if (amount && amount_in(amount) > limit)
            return pool_printf(pool, "it needs %s=%s, and the limit is %s%s", *item, amount,
                               number_exact(limit).text, text_is(*item, "mem") ? "M" : "");
    }
    return NULL;
}
