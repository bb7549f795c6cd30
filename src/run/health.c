#include "run/health.h"

#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/text.h"
#include "check/fleet.h"
#include "run/node-history.h"

/* Returns the snapshot in a step's log, without its end marker, or NULL. A failed step may still have printed
 * all of it, for example if it had to abandon a process in a hung driver. */
static char *read_output(const Run *run, const Step *step, bool *lost)
{
    const Attempt *attempt = step->attempts->len ? step->attempts->pdata[0] : NULL;
    if (!attempt || !attempt->log || strstr(attempt->log, "../"))
        return NULL;
    size_t size;
    g_autofree char *path = g_build_filename(run->dir, attempt->log, NULL),
                    *bytes = file_read(path, SNAPSHOT_MOST_MIB * MIB, &size, NULL);
    if ((*lost = !bytes))
        return NULL;
    g_autoptr(GString) text = output_decode(bytes, size);
    const char *start = strstr(text->str, SNAPSHOT_START),
               *end = start ? strstr(start, "\n" SNAPSHOT_END) : NULL;
    return end ? g_strndup(start, (size_t)(end - start)) : NULL;
}

static void append_item(GString *out, const char *start, const char *text)
{
    g_autofree char *line = text ? text_excerpt(text, 400) : NULL;
    if (line)
        g_string_append_printf(out, "\n%s = %s", start, line);
}

char *run_read_snapshot(const Run *run, const Case *snapshot)
{
    g_autofree char *output = NULL, *name = text_excerpt(snapshot->node.name, 255);
    bool lost = false;
    for (guint i = snapshot->steps->len; i > 0 && !output && !lost; i--)
        output = read_output(run, snapshot->steps->pdata[i - 1], &lost);
    GString *text = g_string_new(NULL);
    if (output) {
        int header = (int)strcspn(output, "\n");
        g_string_append_printf(text, "%.*s %s%s", header, output, name, output + header);
    } else {
        const Step *last = case_last_step(snapshot);
        const Attempt *cause = last ? last->cause : NULL;
        g_string_append_printf(text, SNAPSHOT_START "%d %s", SNAPSHOT_FORMAT, name);
        append_item(text, lost ? "denied " KEY_NO_SNAPSHOT : "failed " KEY_NO_SNAPSHOT,
                    lost                    ? "its file in the run's directory cannot be read"
                    : !last || !last->ended ? "it has yet to be taken"
                    : cause                 ? cause->reason ?: outcome_names[cause->outcome]
                                            : "its log holds none");
        append_item(text, "read " KEY_HINT, cause ? cause->hint : NULL);
    }
    return g_string_free(g_string_append(text, "\n" SNAPSHOT_END "\n"), FALSE);
}

static Snapshot *parse(const Run *run, const Case *snapshot)
{
    return snapshot ? snapshot_parse(run_read_snapshot(run, snapshot), NULL) : NULL;
}

void run_judge_health(Run *run)
{
    Record *record = run->record;
    if (record->snapshots->len == 0)
        return;
    Pool *pool = record->pool;
    g_autoptr(Pool) scratch = pool_new();
    FleetCheck *check = fleet_check_new(suite_needs_of_run(pool, record));
    EACH(const NodeHistory, history, node_histories(record, scratch)) {
        const Case *after = history->taken[MOMENT_AFTER];
        g_autoptr(Snapshot) first = parse(run, history->taken[MOMENT_BEFORE]), last = parse(run, after);
        if (first || last)
            fleet_check_add(check, history->node, history->gpus, first, last);
    }
    record->health = pool_keep(pool, fleet_check_finish(check, record), (GDestroyNotify)checkup_free);
}
