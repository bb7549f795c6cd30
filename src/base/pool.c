#include "base/pool.h"

#include "base/error.h"

typedef struct {
    void *data;
    GDestroyNotify destroy;
} Kept;

struct Pool {
    GArray *kept;
};

Pool *pool_new(void)
{
    Pool *pool = g_new(Pool, 1);
    pool->kept = g_array_new(FALSE, FALSE, sizeof(Kept));
    return pool;
}

void pool_free(Pool *pool)
{
    if (!pool)
        return;
    for (guint i = pool->kept->len; i-- > 0;) {
        const Kept *kept = &g_array_index(pool->kept, Kept, i);
        kept->destroy(kept->data);
    }
    g_array_unref(pool->kept);
    g_free(pool);
}

void *pool_keep(Pool *pool, void *data, GDestroyNotify destroy)
{
    Kept kept = { data, destroy };
    if (data)
        g_array_append_val(pool->kept, kept);
    return data;
}

void *pool_alloc(Pool *pool, size_t size)
{
    return pool_keep(pool, g_malloc0(size), g_free);
}

char *pool_text(Pool *pool, const char *text)
{
    return pool_keep(pool, g_strdup(text), g_free);
}

char *pool_printf(Pool *pool, const char *format, ...)
{
    return pool_keep(pool, FORMAT_ARGUMENTS(format), g_free);
}

GPtrArray *pool_array(Pool *pool)
{
    return pool_keep(pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GArray *pool_values(Pool *pool, size_t size)
{
    return pool_keep(pool, g_array_new(FALSE, TRUE, (guint)size), (GDestroyNotify)g_array_unref);
}

GHashTable *pool_text_table(Pool *pool)
{
    return pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}
