#include "fleet/like.h"

#include "base/text.h"

static void name_work(GString *name, const Case *bench_case)
{
    g_string_assign(name, bench_case->workload->name);
    const char *key;
    json_t *value;
    json_auto_t *params = case_like_params(bench_case);
    json_object_foreach(params, key, value)
        g_string_append_printf(name, " %s=%s", key, json_string_value(value) ?: "");
}

GPtrArray *like_cases(const Result *result)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) name = g_string_new(NULL);
    Pool *pool = result->pool;
    GPtrArray *all = pool_array(pool);
    EACH(CaseResult, each, result->cases) {
        name_work(name, each->bench_case);
        LikeCases *like = g_hash_table_lookup(by_name, name->str);
        if (!like) {
            const Workload *workload = each->bench_case->workload;
            char *kept = pool_text(pool, name->str);
            like = pool_alloc(pool, sizeof *like);
            *like = (LikeCases){ kept, kept + strlen(workload->name), workload, pool_array(pool) };
            g_hash_table_insert(by_name, kept, like);
            g_ptr_array_add(all, like);
        }
        g_ptr_array_add(like->cases, each);
    }
    return all;
}

bool team_crosses_racks(const GPtrArray *team)
{
    EACH(const Node, node, team)
        if (!text_is(node->group, ((const Node *)team->pdata[0])->group))
            return true;
    return false;
}
