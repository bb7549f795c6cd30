/* Reads digests. One may have come from a file, so nothing in it is trusted. */
#include "base/text.h"
#include "history/digest.h"
#include "history/figures.h"
#include "history/history.h"
#include "history/suspects.h"
#include "model/builtins.h"

#include <math.h>

#define LARGEST_VALUE 1e150 /* so that a value's square is finite */

typedef struct {
    PastRun run;
    double steps;
    GPtrArray *measurements;
    RunSuspects suspects; /* its TESTED is NULL unless the run is a fleet's, and not a retest */
} Entry;

struct Collection {
    History *history;
    GPtrArray *entries;
    GHashTable *by_identity; /* of Entry, or of NULL for a run that is excluded */
    GHashTable *sets;        /* of conditions, by their text */
    GHashTable *figures;     /* of PastFigure, by key */
    Pool *pool;
};

/* A digest that is being read. */
typedef struct {
    Collection *collection;
    Entry *entry;
    GPtrArray *sets; /* for each of the digest's sets of conditions, the collection's shared copy */
    GArray *nodes;   /* of DigestNode */
} DigestReader;

typedef struct {
    const char *name;
    const json_t *conditions, *serials;
} DigestNode;

Collection *collection_new(Pool *pool)
{
    Collection *collection = pool_alloc(pool, sizeof *collection);
    *collection = (Collection){ pool_alloc(pool, sizeof(History)),
                                pool_array(pool),
                                pool_text_table(pool),
                                pool_text_table(pool),
                                pool_text_table(pool),
                                pool };
    *collection->history = (History){ pool_array(pool), pool_array(pool), pool_array(pool),
                                      .changes = pool_array(pool), .pool = pool };
    return collection;
}

void collection_leave_out(Collection *collection, const char *path, const char *why)
{
    LeftOut *left_out = pool_alloc(collection->pool, sizeof *left_out);
    *left_out = (LeftOut){ path, pool_text(collection->pool, why) };
    g_ptr_array_add(collection->history->left_out, left_out);
}

static char *identity_of(const Collection *collection, const char *id, double started)
{
    return pool_printf(collection->pool, "%s %a", id, started);
}

void collection_exclude(Collection *collection, const RunHeader *header)
{
    g_hash_table_insert(collection->by_identity, identity_of(collection, header->id, header->start.started),
                        NULL);
}

static const json_t *shared_set(Collection *collection, json_t *set)
{
    g_autofree char *text = json_format(set, STYLE_SORTED);
    json_t *known = g_hash_table_lookup(collection->sets, text);
    if (!known)
        g_hash_table_insert(collection->sets, pool_text(collection->pool, text),
                            known = json_keep(collection->pool, json_incref(set)));
    return known;
}

static bool is_index(const json_t *number, guint count)
{
    return json_is_integer(number) && json_integer_value(number) >= 0 && json_integer_value(number) < count;
}

static const json_t *set_numbered(const DigestReader *reader, const json_t *number)
{
    return is_index(number, reader->sets->len) ? reader->sets->pdata[json_integer_value(number)] : NULL;
}

static const PastFigure *shared_figure(Collection *collection, const json_t *object)
{
    Pool *pool = collection->pool;
    const char *workload = json_text_at(object, "workload"), *metric = json_text_at(object, "metric"),
               *unit = json_text_at(object, "unit"), *label = json_text_at(object, "label");
    json_t *params = json_at(object, "params");
    bool lower = json_is_true(json_at(object, "lower")), weakest = json_is_true(json_at(object, "weakest"));
    if (!workload || !metric || !label || !json_is_object(params))
        return NULL;
    int revision = (int)fmin(fmax(json_figure_at(object, "revision"), FIRST_REVISION), G_MAXINT);
    g_autofree char *key = figure_key(workload, revision, params, metric, unit, lower, weakest);
    PastFigure *figure = g_hash_table_lookup(collection->figures, key);
    if (figure)
        return figure;
    figure = pool_alloc(pool, sizeof *figure);
    *figure = (PastFigure){ pool_text(pool, key),
                            pool_text(pool, workload),
                            pool_text(pool, metric),
                            pool_text(pool, unit),
                            pool_text(pool, label),
                            json_keep(pool, json_incref(params)),
                            lower ? BETTER_LOWER : BETTER_HIGHER,
                            weakest,
                            .revision = revision };
    g_hash_table_insert(collection->figures, (void *)figure->key, figure);
    return figure;
}

static bool read_figure(const DigestReader *reader, const json_t *object)
{
    Pool *pool = reader->collection->pool;
    const json_t *cells = json_at(object, "values");
    size_t rows = json_array_size(cells) / CELL_COUNT;
    Measurement *made = pool_alloc(pool, sizeof *made);
    *made = (Measurement){ shared_figure(reader->collection, object),
                           set_numbered(reader, json_at(object, "settings")),
                           pool_alloc(pool, rows * sizeof *made->nodes),
                           pool_alloc(pool, rows * sizeof *made->values) };
    if (!made->figure || !made->settings)
        return false;
    for (size_t at = 0; at < rows * CELL_COUNT; at += CELL_COUNT) {
        const json_t *owner = json_array_get(cells, at + CELL_NODE),
                     *device = set_numbered(reader, json_array_get(cells, at + CELL_DEVICE)),
                     *software = set_numbered(reader, json_array_get(cells, at + CELL_SOFTWARE));
        if (!is_index(owner, reader->nodes->len) || !device || !software)
            return false;
        DigestNode node = g_array_index(reader->nodes, DigestNode, json_integer_value(owner));
        double value = json_figure_value(json_array_get(cells, at + CELL_VALUE));
        if (!(fabs(value) < LARGEST_VALUE))
            continue;
        made->nodes[made->count] = node.name;
        made->values[made->count++] =
            (PastValue){ value,
                         value,
                         &reader->entry->run,
                         .samples = (guint)json_integer_value(json_array_get(cells, at + CELL_SAMPLES)),
                         .disturbed = json_integer_value(json_array_get(cells, at + CELL_DISTURBED)),
                         .conditions = { node.conditions, node.serials, device, software, made->settings } };
    }
    if (made->count)
        g_ptr_array_add(reader->entry->measurements, made);
    return true;
}

static bool read_figures(Collection *collection, Entry *entry, const json_t *digest)
{
    g_autoptr(Pool) scratch = pool_new();
    DigestReader reader = { collection, entry, pool_array(scratch),
                            pool_values(scratch, sizeof(DigestNode)) };
    EACH_JSON(set, json_at(digest, "conditions"))
        g_ptr_array_add(reader.sets, json_is_object(set) ? (void *)shared_set(collection, set) : NULL);
    EACH_JSON(object, json_at(digest, "nodes")) {
        DigestNode node = { g_intern_string(json_text_at(object, "name")),
                            set_numbered(&reader, json_at(object, "node")),
                            set_numbered(&reader, json_at(object, "serials")) };
        if (!node.name || !node.conditions || !node.serials)
            return false;
        g_array_append_val(reader.nodes, node);
    }
    EACH_JSON(object, json_at(digest, "figures"))
        if (!read_figure(&reader, object))
            return false;
    return true;
}

/* A retest looks only at the suspects of another run, and would count each of them twice. */
static void read_suspects(Entry *entry, const json_t *digest, Pool *pool)
{
    if (json_is_true(json_at(digest, "retest")) ||
        !(json_array_size(json_at(digest, "tested")) || json_array_size(json_at(digest, "suspects"))))
        return;
    entry->suspects = (RunSuspects){ &entry->run, pool_text_table(pool),
                                     json_keep(pool, json_incref(json_at(digest, "suspects"))) };
    EACH_JSON(name, json_at(digest, "tested"))
        g_hash_table_add(entry->suspects.tested, (void *)g_intern_string(json_string_value(name) ?: ""));
}

/* If a run is given twice, as with a zip that was made while it was going, the copy with more steps is
 * kept. */
static void add_entry(Collection *collection, Entry *entry)
{
    char *identity = identity_of(collection, entry->run.id, entry->run.started);
    Entry *known = NULL;
    if (g_hash_table_lookup_extended(collection->by_identity, identity, NULL, (void **)&known) && !known)
        return;
    if (known) {
        bool further = entry->steps + entry->run.finished > known->steps + known->run.finished;
        const Entry *kept = further ? entry : known, *dropped = further ? known : entry;
        if (!text_is(kept->run.path, dropped->run.path))
            collection_leave_out(collection, dropped->run.path,
                                 pool_printf(collection->pool, "it is the same run as %s", kept->run.path));
        if (!further)
            return;
        g_ptr_array_remove_fast(collection->entries, known);
    }
    g_hash_table_insert(collection->by_identity, identity, entry);
    g_ptr_array_add(collection->entries, entry);
}

bool collection_add(Collection *collection, const char *path, const json_t *digest)
{
    Pool *pool = collection->pool;
    Entry *entry = pool_alloc(pool, sizeof *entry);
    *entry = (Entry){ { path, pool_text(pool, json_text_at(digest, "id")),
                        pool_text(pool, json_text_at(digest, "suite")), json_figure_at(digest, "started"),
                        json_is_true(json_at(digest, "finished")) },
                      json_figure_at(digest, "steps"),
                      pool_array(pool) };
    while (entry->run.verdict < VERDICT_FAIL &&
           !text_is(verdict_name(entry->run.verdict), json_text_at(digest, "verdict")))
        entry->run.verdict++;
    if (!entry->run.id || !entry->run.suite || !read_figures(collection, entry, digest))
        return false;
    read_suspects(entry, digest, pool);
    if (entry->run.started > 0)
        add_entry(collection, entry);
    else
        collection_leave_out(collection, path, "its journal does not say when it began");
    return true;
}

static int by_date(const void *a, const void *b)
{
    const PastRun *one = &(*(Entry *const *)a)->run, *other = &(*(Entry *const *)b)->run;
    return one->started != other->started ? (one->started > other->started ? 1 : -1)
                                          : strcmp(one->id, other->id);
}

History *collection_finish(Collection *collection)
{
    History *history = collection->history;
    g_autoptr(GPtrArray) measurements = g_ptr_array_new(), fleets = g_ptr_array_new();
    g_ptr_array_sort(collection->entries, by_date);
    EACH(Entry, entry, collection->entries) {
        entry->run.index = entry_index;
        g_ptr_array_add(history->runs, &entry->run);
        EACH(Measurement, each, entry->measurements)
            g_ptr_array_add(measurements, each);
        if (entry->suspects.tested)
            g_ptr_array_add(fleets, &entry->suspects);
    }
    history->figures = figures_assemble(measurements, history->pool);
    history->revision_changes = figures_find_revision_changes(history->figures, history->pool);
    history->suspects = repeat_suspects(fleets, history->pool);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const PastFigure, figure, history->figures)
        EACH(const PastSeries, series, figure->series)
            if (!owner_is_team(series->node) && g_hash_table_add(seen, (void *)series->node))
                g_ptr_array_add(history->nodes, (void *)series->node);
    g_ptr_array_sort(history->nodes, compare_node_names);
    return history;
}
