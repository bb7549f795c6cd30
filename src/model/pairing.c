#include "model/pairing.h"

#include "base/text.h"

/* A key that is equal for the cases of one pairing, or NULL if `against` does not apply to this case. */
static char *pairing_key(const Suite *suite, bool of_workloads, const Case *bench_case, bool *is_base)
{
    json_auto_t *params = json_copy(bench_case->params);
    const char *key;
    json_t *value;
    *is_base = true;
    json_object_foreach(suite->against, key, value) {
        if (of_workloads && text_is(key, AGAINST_WORKLOAD)) {
            *is_base &= text_is(json_string_value(value), bench_case->workload->name);
            continue;
        }
        if (!json_object_get(bench_case->workload->matrix, key))
            return NULL;
        *is_base &= json_equal(value, json_object_get(params, key));
        json_object_del(params, key);
    }
    GString *pair_key = g_string_new(of_workloads ? "" : bench_case->workload->name);
    json_append(pair_key, params, STYLE_SORTED, 0);
    EACH(const Node, node, bench_case->team)
        g_string_append_printf(pair_key, "\n%s", node->name ?: "");
    return g_string_free(pair_key, FALSE);
}

void pairings_form(Record *record)
{
    const Suite *suite = record->suite;
    if (!json_object_size(suite->against))
        return;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool of_workloads = suite_compares_workloads(suite), is_base;
    long compared = 0;
    EACH(Case, bench_case, record->cases) {
        g_autofree char *pair_key = pairing_key(suite, of_workloads, bench_case, &is_base);
        if (!pair_key)
            continue;
        Pairing *pairing = g_hash_table_lookup(by_key, pair_key);
        if (!pairing) {
            pairing = pool_alloc(record->pool, sizeof *pairing);
            pairing->cases = pool_array(record->pool);
            pairing->threshold = suite->fail_on_regression;
            g_hash_table_insert(by_key, g_steal_pointer(&pair_key), pairing);
        }
        g_ptr_array_add(pairing->cases, bench_case);
        bench_case->pairing = pairing;
        if (is_base)
            pairing->base = bench_case;
        else
            compared++;
    }
    EACH(const Case, bench_case, record->cases)
        if (bench_case->pairing)
            bench_case->pairing->compared = compared;
}

const Case *pairing_obstacle(const Pairing *pairing)
{
    EACH(const Case, bench_case, pairing ? pairing->cases : NULL)
        if (case_is_stuck(bench_case) && (bench_case == pairing->base || !case_out_of_retries(bench_case)))
            return bench_case;
    return NULL;
}
