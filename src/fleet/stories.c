#include "fleet/stories.h"

#include "base/text.h"

static const Suspect *same_suspect(const Result *result, const Suspect *suspect)
{
    EACH(const Suspect, other, result->suspects)
        if (other->kind == suspect->kind && text_is(other->name, suspect->name))
            return other;
    return NULL;
}

static bool has_node(const GPtrArray *nodes, const Node *wanted)
{
    EACH(const Node, node, nodes)
        if (text_is(node->name, wanted->name))
            return true;
    return false;
}

/* Whether the two nodes of SUSPECT have passed together each workload in which they fell short. */
static bool have_met(const Result *result, const Suspect *suspect)
{
    EACH(const CaseResult, evidence, suspect->evidence) {
        bool met = false;
        EACH(const CaseResult, each, result->cases) {
            const GPtrArray *team = each->bench_case->team;
            met |= each->verdict == VERDICT_PASS && team->len == 2 &&
                   text_is(each->bench_case->workload->name, evidence->bench_case->workload->name) &&
                   has_node(suspect->nodes, team->pdata[0]) && has_node(suspect->nodes, team->pdata[1]);
        }
        if (!met)
            return false;
    }
    return true;
}

static PartHistory history_of(const Part *part, const NodeInventory *later)
{
    const Part *now = node_inventory_in_place_of(later, part);
    now = now && !now->missing ? now : NULL;
    bool serials = now && part->serial && now->serial, uuids = now && part->uuid && now->uuid;
    return (PartHistory){ part, now, serials || uuids,
                          serials ? !text_is(part->serial, now->serial)
                                  : uuids && !text_is(part->uuid, now->uuid) };
}

/* Returns the history of each part that was blamed or replaced. A part that was not blamed may have been
 * replaced too, such as one end of a slow path. */
static GPtrArray *compare_parts(const Suspect *suspect, const NodeInventory *before,
                                const NodeInventory *after, Pool *pool)
{
    GPtrArray *parts = pool_array(pool);
    if (before && after)
        EACH(const Part, part, before->parts) {
            PartHistory history = history_of(part, after);
            bool blamed = false;
            EACH(const SuspectPart, own, suspect->parts)
                blamed |= own->part == part && (part->serial || part->uuid || part->missing);
            if (!blamed && !history.changed)
                continue;
            PartHistory *kept = pool_alloc(pool, sizeof *kept);
            *kept = history;
            g_ptr_array_add(parts, kept);
        }
    return parts;
}

/* Returns what the retest RUN showed about SUSPECT, or NULL if it tested none of its nodes. */
static RetestOutcome *outcome_in(const ChainRun *run, const Suspect *suspect, Pool *pool)
{
    const Acceptance *acceptance = run->result->acceptance;
    const json_t *retest = run->result->record->suite->fleet.retest;
    const char *why = NULL;
    bool taken = false;
    EACH(const Node, node, suspect->nodes) {
        const NodeRuling *ruling = acceptance_find(acceptance, node->name);
        bool own = ruling && (ruling->passed->len || ruling->owed->len) &&
                   (json_object_get(json_at(retest, "suspects"), node->name) ||
                    json_object_get(json_at(retest, "others"), node->name));
        taken |= own;
        if (!why && ruling && ruling->why)
            why =
                suspect->nodes->len > 1 ? pool_printf(pool, "%s: %s", node->name, ruling->why) : ruling->why;
    }
    const Suspect *again = same_suspect(run->result, suspect);
    if (!taken && !again)
        return NULL;
    why = why ?: run->flaw;
    if (!why && run->narrowed)
        why = "--nodes left some nodes out of its teams";
    if (!why && (suspect->kind == SUSPECT_LINK || suspect->kind == SUSPECT_PAIR) &&
        !have_met(run->result, suspect))
        why = "its two nodes did not pass together";
    RetestOutcome *outcome = pool_alloc(pool, sizeof *outcome);
    *outcome = (RetestOutcome){ run, again, !again && !why, again ? NULL : why };
    return outcome;
}

/* Whether the suspect has been cleared. All of its nodes must be accepted, and the two nodes of a link must
 * also have passed together. For a rack or the fabric, passing every stage is itself that test. */
static bool is_settled(const Chain *chain, const Story *story)
{
    const Suspect *suspect = story->suspect;
    bool met = false;
    EACH(const ChainRun, run, chain->runs)
        met = !same_suspect(run->result, suspect) &&
              (met || (!run->flaw && (suspect->kind > SUSPECT_PAIR || suspect->kind == SUSPECT_NODE ||
                                      have_met(run->result, suspect))));
    EACH(const Node, node, suspect->nodes) {
        const NodeRuling *ruling = acceptance_find(chain->acceptance, node_title(node));
        met &= ruling && ruling->status == NODE_ACCEPTED;
    }
    return met;
}

static Story *story_of(const Chain *chain, guint first, const Suspect *suspect, Pool *pool)
{
    Story *story = pool_alloc(pool, sizeof *story);
    *story = (Story){ chain->runs->pdata[first], suspect, pool_array(pool) };
    const char *node = suspect->kind == SUSPECT_NODE ? suspect->name : NULL;
    const NodeInventory *before = acceptance_inventory(story->run->result->acceptance, node);
    const Suspect *latest = suspect;
    for (guint i = first + 1; i < chain->runs->len; i++) {
        RetestOutcome *outcome = outcome_in(chain->runs->pdata[i], suspect, pool);
        if (!outcome)
            continue;
        const NodeInventory *after = acceptance_inventory(outcome->run->result->acceptance, node);
        /* A node that could not be reached lists no parts, which does not mean that they are gone. */
        outcome->parts = compare_parts(latest, before, after && after->parts->len ? after : NULL, pool);
        g_ptr_array_add(story->outcomes, outcome);
        if (outcome->again) {
            latest = outcome->again;
            before = after;
        }
    }
    story->settled = is_settled(chain, story);
    return story;
}

GPtrArray *stories_of(const Chain *chain, Pool *pool)
{
    GPtrArray *stories = pool_array(pool);
    GHashTable *told = pool_text_table(pool);
    EACH(const ChainRun, run, chain->runs)
        EACH(const Suspect, suspect, run->result->suspects)
            if (g_hash_table_add(told, pool_printf(pool, "%d %s", suspect->kind, suspect->name)))
                g_ptr_array_add(stories, story_of(chain, run_index, suspect, pool));
    return stories;
}
