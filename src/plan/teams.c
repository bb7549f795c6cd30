#include "plan/teams.h"

#include <string.h>

/* Adjacent nodes are paired within blocks of four. With many blocks, each gets only one round, and only a
 * sample of the blocks take part. */
enum { BLOCK = 4, MANY_BLOCKS = 32, SAMPLED_BLOCKS = 64 };

int nodes_by_rack(const void *a, const void *b)
{
    const Node *one = *(Node *const *)a, *other = *(Node *const *)b;
    return g_strcmp0(one->group, other->group) ?: strverscmp(one->name ?: "", other->name ?: "");
}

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
GPtrArray *teams_of_all_pairs(const GPtrArray *nodes, long rounds, Pool *pool)
{
    GPtrArray *teams = pool_array(pool);
    guint moving = (nodes->len - 1) | 1;
    guint last = rounds ? MIN(moving, MAX((guint)rounds, 1 + nodes->len % 2)) : moving;
    for (guint round = 0; nodes->len > 1 && round < last; round++)
        for (guint k = 0; k <= moving / 2; k++) {
            guint one = (round + k) % moving, other = k ? (round + moving - k) % moving : moving;
            if (other < nodes->len)
                g_ptr_array_add(teams, team_of_two(nodes->pdata[one], nodes->pdata[other], pool));
        }
    return teams;
}

static void add_pair(GPtrArray *teams, const GPtrArray *nodes, guint one, guint other, Pool *pool)
{
    g_ptr_array_add(teams, team_of_two(nodes->pdata[one], nodes->pdata[other], pool));
}

/* The first round pairs each node in the first half with one in the second, because only a pair that crosses
 * a rack's uplink tests it. Those pairs could all be equally slow. So adjacent nodes are paired too, mostly
 * within their racks: if two nodes in five are healthy, some block has two of them. */
GPtrArray *teams_of_sample_pairs(const GPtrArray *nodes, long rounds, Pool *pool)
{
    /* The circle method is not used for two rounds, since both might cross racks, and a slow spine would then
     * not show. */
    if (nodes->len <= FEW_NODES && (rounds != 2 || nodes->len < BLOCK))
        return teams_of_all_pairs(nodes, rounds == 1 || rounds == 3 ? rounds : 0, pool);
    GPtrArray *teams = pool_array(pool);
    guint half = nodes->len / 2, blocks = (nodes->len + BLOCK - 1) / BLOCK,
          sample = MIN(blocks, SAMPLED_BLOCKS);
    for (guint i = 0; i < half; i++)
        add_pair(teams, nodes, i, i + half, pool);
    if (nodes->len % 2)
        add_pair(teams, nodes, 0, nodes->len - 1, pool);
    /* Flipping the low bits of a node's place in one of three ways gives a block's three rounds. */
    guint flips = (rounds ? (guint)rounds : BLOCK) - 1;
    for (guint flip = 1; flip <= flips; flip++)
        for (guint k = 0; k < sample; k++) {
            if (blocks >= MANY_BLOCKS && flip != 1 + k % flips)
                continue;
            guint first = k * blocks / sample * BLOCK;
            for (guint one = first; one < first + BLOCK; one++) {
                guint other = one ^ flip;
                if (one < other && other < nodes->len && other != one + half)
                    add_pair(teams, nodes, one, other, pool);
            }
        }
    return teams;
}
