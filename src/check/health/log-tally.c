#include "check/health/log-tally.h"

#include "base/text.h"

enum { MOST_FINDINGS = 20, MOST_TALLIES = 10000, LONGEST_QUOTE = 200, DAY_S = 86400 };

typedef struct {
    LogMatch last;
    long lines, under_load;
    bool in_doubt, burst, on_usb;
    guint boot;
    long lines_of_boot;
    double times[LOG_BURST_LINES]; /* of the latest lines, as a ring */
    Health health;
    guint rank; /* its position among the tallies of the same meaning */
} LogTally;

LogTallies log_tallies_new(Pool *pool)
{
    return (LogTallies){ pool, pool_text_table(pool), pool_array(pool), { pool, pool_text_table(pool) } };
}

/* Every shutdown takes a link down, so only the lines of one boot make a burst. */
static void watch_for_burst(LogTally *tally, const LogLine *line, guint boot)
{
    if (boot != tally->boot || (line->clock == LOG_CLOCK_UPTIME && line->time < tally->last.line.time - 1))
        tally->lines_of_boot = 0;
    tally->boot = boot;
    tally->times[tally->lines_of_boot++ % LOG_BURST_LINES] = line->time;
    /* Lines without times may all be of one day. */
    tally->burst |= tally->lines_of_boot >= LOG_BURST_LINES &&
                    !(line->time - tally->times[tally->lines_of_boot % LOG_BURST_LINES] > DAY_S);
}

void log_tallies_add(LogTallies *all, const LogMatch *match, bool under_load, bool in_doubt)
{
    const char *host = all->name_hosts ? match->line.host : "";
    if (match->rule->clue) {
        log_context_learn(&all->context, host, match);
        return;
    }
    bool on_usb = match->meaning->layer == LAYER_DISK && log_context_on_usb(&all->context, host, match->part);
    char key[512];
    int kind = g_snprintf(key, sizeof key, "%d %d %d %s", match->meaning->layer, match->meaning->health,
                          on_usb, match->meaning->what);
    /* Once there are too many tallies, new parts share one, so that no log can exhaust the memory. */
    if (all->tallies->len < MOST_TALLIES)
        g_snprintf(key + kind, sizeof key - (size_t)kind, "\n%d %s %s", match->code, match->part, host);
    LogTally *tally = g_hash_table_lookup(all->by_key, key);
    if (!tally) {
        g_ptr_array_add(all->tallies, tally = pool_alloc(all->pool, sizeof *tally));
        g_hash_table_insert(all->by_key, pool_text(all->pool, key), tally);
    }
    if (match->rule->burst)
        watch_for_burst(tally, &match->line, log_context_boot(&all->context, host));
    tally->last = *match;
    tally->lines++;
    tally->under_load += under_load;
    tally->in_doubt |= in_doubt;
    tally->on_usb = on_usb;
}

static void report(const LogTallies *all, const Inspection *inspection, const LogTally *tally)
{
    const LogMatch *match = &tally->last;
    const LogLine *line = &match->line;
    g_autoptr(GString) text = g_string_new(NULL);
    if (all->name_hosts && *line->host)
        g_string_append_printf(text, "on %s, ", line->host);
    if (match->rule->noun)
        g_string_append_printf(text, "%s %s%s: ", match->rule->noun,
                               *match->part ? match->part : "(not named)", tally->on_usb ? " (USB)" : "");
    if (match->rule->code_name)
        g_string_append_printf(text, "%s %d, ", match->rule->code_name, match->code);
    g_string_append_printf(text, "%s (%ld line%s in the log", match->meaning->what, tally->lines,
                           plural((double)tally->lines));
    if (tally->under_load > 0)
        g_string_append_printf(text, ", %ld during the load", tally->under_load);
    if (tally->in_doubt)
        g_string_append(text,
                        ", counted since the log's times cannot be compared with `seatrial check --since`");
    g_autofree char *message =
        g_strndup(line->message, MIN((size_t)(line->end - line->message), 8UL * LONGEST_QUOTE));
    g_autofree char *quote = text_excerpt(g_strchomp(message), LONGEST_QUOTE);
    const LogMeaning *meaning = match->meaning;
    Finding *finding = inspection_note(inspection, meaning->layer, tally->health, meaning->fix, "%s): \"%s\"",
                                       text->str, quote);
    if (meaning->odd == LOG_ODD || (meaning->odd == LOG_ODD_UNDER_LOAD && tally->under_load > 0))
        finding->refusal = REFUSE_IF_ODD;
}

/* Sorts the worst first. Among those, each meaning gets one place before any gets a second, so that a flood
 * of one cannot hide another. */
static int by_urgency(const void *a, const void *b)
{
    const LogTally *first = *(LogTally *const *)a, *second = *(LogTally *const *)b;
    return first->health != second->health ? (int)second->health - (int)first->health
                                           : (int)first->rank - (int)second->rank;
}

bool log_tallies_report(LogTallies *all, const Inspection *inspection, const char *log)
{
    GPtrArray *due = pool_array(all->pool);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    EACH(LogTally, tally, all->tallies) {
        const LogRule *rule = tally->last.rule;
        const LogMeaning *meaning = tally->last.meaning;
        if (rule->burst && !tally->burst)
            continue;
        bool excused = tally->on_usb || (rule->excuse && strstr(log, rule->excuse));
        tally->health = excused ? HEALTH_WARN : meaning->health;
        tally->rank = GPOINTER_TO_UINT(g_hash_table_lookup(ranks, meaning)) + 1;
        g_hash_table_insert(ranks, (void *)meaning, GUINT_TO_POINTER(tally->rank));
        g_ptr_array_add(due, tally);
    }
    g_ptr_array_sort(due, by_urgency);
    for (guint i = 0; i < MIN(due->len, MOST_FINDINGS); i++)
        report(all, inspection, due->pdata[i]);
    if (due->len > MOST_FINDINGS)
        inspection_note(inspection, LAYER_KERNEL, HEALTH_WARN,
                        "deal with those that are shown, and look again with `seatrial check --since`",
                        "the log has %u more finding%s, none worse than those shown",
                        due->len - MOST_FINDINGS, plural(due->len - MOST_FINDINGS));
    return due->len > 0;
}
