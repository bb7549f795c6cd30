#include "run/evidence.h"

#include "base/os/file.h"
#include "base/text.h"
#include "check/node-inventory.h"
#include "fleet/fleet.h"
#include "fleet/suspect-details.h"
#include "run/bundle.h"
#include "run/health.h"
#include "run/node-history.h"
#include "run/unmasked.h"

#include <fcntl.h>
#include <stdlib.h>

/* A long log is cut down to this many bytes from its start, from its first mention of the faulty part, and
 * from its end. That mention is looked for only in the first LOG_SEARCHED bytes. */
enum { LOG_START = 1024, LOG_FOCUS = 4096, LOG_END = 3072, LOG_SEARCHED = 1 << 20 };
enum { MOST_WITH_LOGS = 200 };

typedef struct {
    const Run *run;
    Result *result;
    GHashTable *histories;    /* of NodeHistory, by name */
    GHashTable *sound_models; /* of NodeInventory or NULL, by a node's model */
} SnapshotSource;

static void read_snapshots(NodeInventory *inventory, const SnapshotSource *source, const NodeHistory *history)
{
    for (Moment moment = MOMENT_BEFORE; moment <= MOMENT_AFTER; moment++) {
        const Case *taken = history->taken[moment];
        g_autoptr(Snapshot) snapshot =
            taken ? snapshot_parse(run_read_snapshot(source->run, taken), NULL) : NULL;
        if (!snapshot || snapshot_item(snapshot, KEY_NO_SNAPSHOT).state != ITEM_ABSENT)
            continue;
        node_inventory_read(inventory, source->result->pool, snapshot);
        EACH(const Step, step, taken->steps)
            EACH(const Attempt, attempt, step->attempts)
                inventory->snapshots[moment] = attempt->log ?: inventory->snapshots[moment];
    }
}

/* Returns the inventory of a node that is not a suspect, preferably of that MODEL, or NULL. */
static const NodeInventory *sound_inventory(const SnapshotSource *source, const char *model)
{
    if (g_hash_table_contains(source->sound_models, model ?: ""))
        return g_hash_table_lookup(source->sound_models, model ?: "");
    const NodeHistory *chosen = NULL;
    EACH(const NodeRuling, ruling, source->result->acceptance->nodes) {
        const NodeHistory *history = g_hash_table_lookup(source->histories, ruling->name);
        if (history && ruling->status != NODE_SUSPECT && history->taken[MOMENT_BEFORE] &&
            (!chosen || (!text_is(chosen->node->model, model) && text_is(history->node->model, model))))
            chosen = history;
    }
    NodeInventory *inventory = chosen ? node_inventory_new(source->result->pool) : NULL;
    if (chosen)
        read_snapshots(inventory, source, chosen);
    g_hash_table_insert(source->sound_models, (void *)(model ?: ""), inventory);
    return inventory;
}

static void read_inventory(NodeInventory *inventory, const char *node, void *data)
{
    const SnapshotSource *source = data;
    const NodeHistory *history = g_hash_table_lookup(source->histories, node);
    if (!history)
        return;
    read_snapshots(inventory, source, history);
    const NodeInventory *sound = inventory->parts->len ? sound_inventory(source, history->node->model) : NULL;
    if (sound)
        node_inventory_add_missing(inventory, source->result->pool, sound);
}

/* Opens a log to be quoted. Reports get passed on, so this refuses a path outside the run, and a directory
 * whose secrets are not masked yet. */
static int open_log(const char *run_dir, const char *log)
{
    g_autofree char *path = g_build_filename(run_dir, log, NULL), *parent = g_path_get_dirname(path),
                    *top = realpath(run_dir, NULL), *dir = realpath(parent, NULL);
    if (!top || !dir || !g_str_has_prefix(dir, top) || dir[strlen(top)] != '/')
        return -1;
    for (; strlen(dir) > strlen(top); *strrchr(dir, '/') = '\0')
        if (unmasked_is_marked(dir))
            return -1;
    return file_open_regular(path, O_RDONLY, NULL);
}

/* Appends the bytes of FD from FROM up to TO, skipping those before *DONE, and advances *DONE. */
static bool append_range(GString *text, int fd, off_t *done, off_t from, off_t to)
{
    if (from > *done)
        g_string_append_printf(text, "\n[... %lld bytes are left out here ...]\n", (long long)(from - *done));
    from = MAX(from, *done);
    if (to <= from)
        return true;
    g_autofree char *bytes = g_malloc((size_t)(to - from));
    ssize_t size = pread(fd, bytes, (size_t)(to - from), from);
    g_string_append_len(text, bytes, MAX(size, 0));
    *done = to;
    return size >= 0;
}

/* Where the first line that has FOCUS starts, or 0. */
static off_t find_focus(int fd, const char *focus)
{
    g_autofree char *bytes = g_malloc(LOG_SEARCHED);
    ssize_t size = pread(fd, bytes, LOG_SEARCHED, 0);
    const char *at = size > 0 ? memmem(bytes, (size_t)size, focus, strlen(focus)) : NULL;
    if (!at)
        return 0;
    const char *line_end = memrchr(bytes, '\n', (size_t)(at - bytes));
    return MAX(line_end ? line_end + 1 - bytes : 0, at - bytes - LOG_START);
}

static char *read_log(const char *run_dir, const SuspectLog *log)
{
    auto_fd int fd = open_log(run_dir, log->path);
    off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END), done = 0;
    if (size < 0)
        return NULL;
    off_t end = size > LOG_START + LOG_FOCUS + LOG_END ? size - LOG_END : 0,
          focus = end && log->focus ? MIN(find_focus(fd, log->focus), end) : 0;
    g_autoptr(GString) text = g_string_new(NULL);
    bool read = append_range(text, fd, &done, 0, MIN(LOG_START, size)) &&
                append_range(text, fd, &done, focus, MIN(focus + LOG_FOCUS, size)) &&
                append_range(text, fd, &done, end, size);
    return read ? g_strchomp(text_printable(text->str, text->len)) : NULL;
}

static GPtrArray *logs_of(const Result *result)
{
    GPtrArray *logs = g_ptr_array_new();
    EACH(const Suspect, suspect, result->suspects)
        if (suspect_index < MOST_WITH_LOGS)
            EACH(SuspectLog, log, suspect->logs)
                g_ptr_array_add(logs, log);
    return logs;
}

static void read_logs(const Result *result, const char *dir)
{
    g_autoptr(GPtrArray) logs = logs_of(result);
    EACH(SuspectLog, log, logs)
        log->text = pool_keep(result->pool, read_log(dir, log), g_free);
}

void run_read_zipped_logs(const Result *result, const char *zip, const char *dir)
{
    g_autoptr(GPtrArray) logs = logs_of(result);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const SuspectLog, log, logs)
        g_hash_table_add(names, (void *)log->path);
    if (logs->len && bundle_unpack_more(zip, dir, names, NULL))
        read_logs(result, dir);
}

Result *run_result(const Run *run)
{
    Result *result = result_from_record(run->record);
    if (!result->acceptance)
        return result;
    g_autoptr(Pool) pool = pool_new();
    SnapshotSource source = { run, result, pool_text_table(pool), pool_text_table(pool) };
    EACH(NodeHistory, history, node_histories(run->record, pool))
        g_hash_table_insert(source.histories, (void *)history->node->name, history);
    suspect_details_fill(result, read_inventory, &source);
    read_logs(result, run->dir);
    return result;
}
