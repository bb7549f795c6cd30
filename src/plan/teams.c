#include "plan/teams.h"

GPtrArray *team_of_two(const Node *one, const Node *other, Pool *pool)
{
    GPtrArray *team = pool_array(pool);
    g_ptr_array_add(team, (void *)one);
    g_ptr_array_add(team, (void *)other);
    return team;
}

static GPtrArray *by_group(const GPtrArray *nodes, Pool *pool)
{
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *all = pool_array(pool), *teams = pool_array(pool);
    EACH(Node, node, nodes) {
        GPtrArray *team = node->group ? g_hash_table_lookup(found, node->group) : NULL;
        if (node->group && !team) {
            g_hash_table_insert(found, (void *)node->group, team = pool_array(pool));
            g_ptr_array_add(all, team);
        }
        if (team)
            g_ptr_array_add(team, node);
    }
    EACH(GPtrArray, team, all)
        if (team->len > 1)
            g_ptr_array_add(teams, team);
    return teams;
}

GPtrArray *teams_of(const Span *span, const GPtrArray *nodes, Pool *pool)
{
    if (span->by)
        return by_group(nodes, pool);
    guint size = span->nodes < 0 ? nodes->len : (guint)CLAMP(span->nodes, 1, nodes->len);
    GPtrArray *teams = pool_array(pool);
    for (guint next = 0; next < nodes->len; next += size) {
        GPtrArray *team = pool_array(pool);
        for (guint i = MIN(next, nodes->len - size); team->len < size; i++)
            g_ptr_array_add(team, nodes->pdata[i]);
        g_ptr_array_add(teams, team);
    }
    return teams;
}

/* The circle method: the last seat stays, and the others move round by one. An odd number has an empty seat.
 */
GPtrArray *teams_of_all_pairs(const GPtrArray *nodes, Pool *pool)
{
    GPtrArray *teams = pool_array(pool);
    guint moving = (nodes->len - 1) | 1;
    for (guint round = 0; nodes->len > 1 && round < moving; round++)
        for (guint k = 0; k <= moving / 2; k++) {
            guint one = (round + k) % moving, other = k ? (round + moving - k) % moving : moving;
            if (other < nodes->len)
                g_ptr_array_add(teams, team_of_two(nodes->pdata[one], nodes->pdata[other], pool));
        }
    return teams;
}
