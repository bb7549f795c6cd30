#include "history/suspects.h"

#include "base/text.h"

/* A node that is a suspect twice in a year of nightly runs may be unlucky, but twice in a fortnight is worth
 * a look. Three times is always reported. */
enum { ALWAYS_OFTEN = 3, MOST_RUNS_FOR_TWICE = 20 };

typedef struct {
    RepeatSuspect suspect;
    const json_t *nodes;
    GHashTable *runs; /* the set of RunSuspects that name it */
} SuspectTally;

static bool was_tested(const SuspectTally *tally, const RunSuspects *run)
{
    EACH_JSON(name, tally->nodes)
        if (!g_hash_table_contains(run->tested, json_string_value(name) ?: ""))
            return false;
    return true;
}

static void count_runs(SuspectTally *tally, const GPtrArray *runs)
{
    RepeatSuspect *suspect = &tally->suspect;
    EACH(const RunSuspects, run, runs) {
        bool named = g_hash_table_contains(tally->runs, run);
        if (!named && !was_tested(tally, run))
            continue;
        suspect->of_runs++;
        suspect->runs += named;
        suspect->spells += named && !suspect->still;
        suspect->still = named;
    }
}

static int by_frequency(const void *a, const void *b)
{
    const RepeatSuspect *one = *(RepeatSuspect *const *)a, *other = *(RepeatSuspect *const *)b;
    return one->runs != other->runs ? (int)other->runs - (int)one->runs : strverscmp(one->name, other->name);
}

GPtrArray *repeat_suspects(const GPtrArray *runs, Pool *pool)
{
    GHashTable *by_name = pool_text_table(pool);
    GPtrArray *tallies = pool_array(pool), *repeated = pool_array(pool);
    EACH(const RunSuspects, run, runs)
        EACH_JSON(each, run->suspects) {
            const char *kind = json_text_at(each, "kind") ?: "", *name = json_text_at(each, "name") ?: "";
            char *key = pool_printf(pool, "%s %s", kind, name);
            SuspectTally *tally = g_hash_table_lookup(by_name, key);
            if (!tally) {
                tally = pool_alloc(pool, sizeof *tally);
                *tally = (SuspectTally){ { kind, name, .first = run->run },
                                         json_at(each, "nodes"),
                                         pool_keep(pool, g_hash_table_new(NULL, NULL),
                                                   (GDestroyNotify)g_hash_table_unref) };
                g_hash_table_insert(by_name, key, tally);
                g_ptr_array_add(tallies, tally);
            }
            g_hash_table_add(tally->runs, (void *)run);
            tally->suspect.last = run->run;
            tally->suspect.evidence = json_text_at(each, "evidence") ?: "";
        }
    EACH(SuspectTally, tally, tallies) {
        if (g_hash_table_size(tally->runs) < 2)
            continue;
        count_runs(tally, runs);
        if (tally->suspect.runs >= ALWAYS_OFTEN || tally->suspect.of_runs <= MOST_RUNS_FOR_TWICE)
            g_ptr_array_add(repeated, &tally->suspect);
    }
    g_ptr_array_sort(repeated, by_frequency);
    return repeated;
}
