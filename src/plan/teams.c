#include "plan/teams.h"

GPtrArray *team_of_two(const Target *one, const Target *other, Pool *pool)
{
    GPtrArray *team = pool_array(pool);
    g_ptr_array_add(team, (void *)one);
    g_ptr_array_add(team, (void *)other);
    return team;
}

static GPtrArray *by_group(const GPtrArray *targets, Pool *pool)
{
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *all = pool_array(pool), *teams = pool_array(pool);
    EACH(Target, target, targets) {
        GPtrArray *team = target->group ? g_hash_table_lookup(found, target->group) : NULL;
        if (target->group && !team) {
            g_hash_table_insert(found, (void *)target->group, team = pool_array(pool));
            g_ptr_array_add(all, team);
        }
        if (team)
            g_ptr_array_add(team, target);
    }
    EACH(GPtrArray, team, all)
        if (team->len > 1)
            g_ptr_array_add(teams, team);
    return teams;
}

GPtrArray *teams_of(const Span *span, const GPtrArray *targets, Pool *pool)
{
    if (span->by)
        return by_group(targets, pool);
    guint size = span->nodes < 0 ? targets->len : (guint)CLAMP(span->nodes, 1, targets->len);
    GPtrArray *teams = pool_array(pool);
    for (guint next = 0; next < targets->len; next += size) {
        GPtrArray *team = pool_array(pool);
        for (guint i = MIN(next, targets->len - size); team->len < size; i++)
            g_ptr_array_add(team, targets->pdata[i]);
        g_ptr_array_add(teams, team);
    }
    return teams;
}

/* The circle method: the last seat stays, and the others move round by one. An odd number has an empty seat.
 */
GPtrArray *teams_of_all_pairs(const GPtrArray *targets, Pool *pool)
{
    GPtrArray *teams = pool_array(pool);
    guint moving = (targets->len - 1) | 1;
    for (guint round = 0; targets->len > 1 && round < moving; round++)
        for (guint k = 0; k <= moving / 2; k++) {
            guint one = (round + k) % moving, other = k ? (round + moving - k) % moving : moving;
            if (other < targets->len)
                g_ptr_array_add(teams, team_of_two(targets->pdata[one], targets->pdata[other], pool));
        }
    return teams;
}
