/* The map of a fleet's nodes, its suspects, and how the peers are spread. */
#include "base/text.h"
#include "report/html/chart.h"
#include "report/html/html.h"

#include <math.h>

enum { MOST_NAMED = 128, MOST_SUSPECTS = 200, MOST_STRIPS = 40 };

typedef struct {
    const Node *node;
    Verdict verdict;
} NodeTile;

static int by_verdict_and_place(const void *a, const void *b)
{
    const NodeTile *one = *(NodeTile *const *)a, *other = *(NodeTile *const *)b;
    return (int)other->verdict - (int)one->verdict ?: strverscmp(one->node->group ?: "", other->node->group ?: "") ?: strverscmp(one->node->name, other->node->name);
}

static NodeTile *tile_of(GPtrArray *tiles, GHashTable *by_name, const Node *node, Pool *pool)
{
    NodeTile *tile = g_hash_table_lookup(by_name, node->name);
    if (!tile) {
        g_ptr_array_add(tiles, tile = pool_alloc(pool, sizeof *tile));
        g_hash_table_insert(by_name, (void *)node->name, tile);
        tile->node = node;
    }
    return tile;
}

static GPtrArray *tiles_of(const Result *result, Pool *pool)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *tiles = pool_array(pool);
    EACH(const NodeRuling, ruling, result->acceptance ? result->acceptance->nodes : NULL)
        if (ruling->node->name)
            tile_of(tiles, by_name, ruling->node, pool)->verdict =
                ruling->status == NODE_ACCEPTED ? VERDICT_PASS : ruling->objection ?: VERDICT_NOT_JUDGED;
    EACH(const CaseResult, each, result->acceptance ? NULL : result->cases)
        if (each->bench_case->node.name)
            EACH(const Node, node, each->bench_case->team) {
                NodeTile *tile = tile_of(tiles, by_name, node, pool);
                tile->verdict = MAX(tile->verdict, each->verdict);
            }
    g_ptr_array_sort(tiles, by_verdict_and_place);
    return tiles;
}

/* In a large fleet a sound node is only a square, and each rack's are kept together. */
static void add_map(Page *page, const GPtrArray *tiles)
{
    guint counts[VERDICT_FAIL + 1] = { 0 };
    EACH(const NodeTile, tile, tiles)
        counts[tile->verdict]++;
    page_add(page, "<p>");
    for (int verdict = VERDICT_FAIL; verdict >= VERDICT_PASS; verdict--)
        if (counts[verdict])
            page_add(page, "<span class=key>%s: %u node%s</span> ", html_verdict(page, verdict),
                     counts[verdict], plural(counts[verdict]));
    page_add(page, "</p>\n<div class=map><div>");
    const NodeTile *last = NULL;
    EACH(const NodeTile, tile, tiles) {
        const char *name = page_markup(page, tile->node->name),
                   *group = page_markup(page, tile->node->group ?: "");
        bool sound = tile->verdict == VERDICT_PASS;
        if (last && sound &&
            (last->verdict != VERDICT_PASS || !text_is(last->node->group, tile->node->group)))
            page_add(page, "</div>\n<div title=\"%s\">", group);
        if (sound && tiles->len > MOST_NAMED)
            page_add(page, "<i title=\"%s\"></i>", name);
        else
            page_add(page, "<span class=%s title=\"%s\">%s %s</span>", verdict_name(tile->verdict), group,
                     html_sign(tile->verdict), name);
        last = tile;
    }
    page_add(page, "</div></div>\n");
}

static void add_peers(Page *page, const Result *result)
{
    page_add(page, "<div class=figures>\n");
    EACH(const Peers, peers, result->peers) {
        if (peers_index >= MOST_STRIPS || !peers->values->len)
            continue;
        strip_draw(page, &(Strip){ pool_printf(page->pool, "%s of %s: %u case%s", peers->metric, peers->class,
                                               peers->values->len, plural(peers->values->len)),
                                   peers->unit ?: "",
                                   peers->values,
                                   { peers->median, NAN, NAN },
                                   { { "peers' limit", peers->limit, true } } });
    }
    page_add(page, "</div>\n");
    html_left_out(page, result->peers->len - MIN(result->peers->len, MOST_STRIPS), "sets of peers");
}

static void add_suspects(Page *page, const Result *result)
{
    html_heading(page, "Suspects");
    EACH(const Suspect, suspect, result->suspects) {
        if (suspect_index == MOST_SUSPECTS)
            break;
        page_add(page, "<section class=suspect>\n");
        html_text(page, "h3", words_suspect(page, suspect));
        typeset_suspect_details(page, &html_typesetter, result, suspect);
        page_add(page, "</section>\n");
    }
    html_left_out(page, result->suspects->len - MIN(result->suspects->len, MOST_SUSPECTS), "suspects");
}

static void add_actions(Page *page, const GPtrArray *actions)
{
    if (actions->len)
        html_heading(page, "Service");
    EACH(const Action, action, actions) {
        html_text(page, "p", action->sentence);
        if (*action->commands)
            html_text(page, "pre", action->commands);
    }
}

void html_fleet(Page *page, const Result *result)
{
    const GPtrArray *tiles = tiles_of(result, page->pool);
    if (tiles->len > 1 || result->peers->len) {
        html_heading(page, "Nodes");
        add_map(page, tiles);
        html_sheet(page, sheet_of_peers(page, result));
    }
    if (result->suspects->len)
        add_suspects(page, result);
    add_actions(page, words_actions(page, result));
    if (result->peers->len) {
        html_heading(page, "How the figures are spread");
        add_peers(page, result);
    }
}
