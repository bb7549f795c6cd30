/* Finds the odd node out, by comparing each node's traits with those of the other nodes of its model. */
#include "base/quantity.h"
#include "base/text.h"
#include "check/health/health.h"
#include "check/health/models.h"

#include <math.h>

enum { SEVERAL = 3, NAMES_SHOWN = 4 };
#define NEARLY_ALL 0.8 /* no model is sold with more than this share of another's amount */

typedef struct {
    Node *node;
    const Trait *trait;
} NodeTrait;

/* A group of nodes that agree on a trait. They are adjacent in the sorted array of NodeTraits. */
typedef struct {
    const NodeTrait *first;
    guint count;
} Group;

G_GNUC_PRINTF(5, 6)
static void note(Node *node, Pool *pool, Health health, const char *hint, const char *format, ...)
{
    g_autofree char *message = FORMAT_ARGUMENTS(format);
    findings_add(node->findings, pool, LAYER_PEERS, health, "%s", message)->hint = hint;
}

/* Returns "; it lacks A, B". The text is empty unless the nodes use the same names for their parts, which a
 * cloud's may not. */
static char *name_missing(const GPtrArray *own, const GPtrArray *usual)
{
    GString *text = g_string_new(NULL);
    guint missing = 0;
    EACH(const char, name, usual)
        if (!(own && g_ptr_array_find_with_equal_func((GPtrArray *)own, name, g_str_equal, NULL)) &&
            ++missing <= NAMES_SHOWN)
            g_string_append_printf(text, "%s%s", missing == 1 ? "; it lacks " : ", ", name);
    if (missing > NAMES_SHOWN)
        g_string_append_printf(text, " and %u more", missing - NAMES_SHOWN);
    if (array_length(own) + missing != array_length(usual))
        g_string_truncate(text, 0);
    return g_string_free(text, FALSE);
}

static Figure others_have(guint count)
{
    Figure words;
    g_snprintf(words.text, sizeof words.text, count == 1 ? "%u other node has" : "%u other nodes have",
               count);
    return words;
}

static bool has_failed_on(const Node *node, const char *subject)
{
    EACH(const Finding, finding, node->findings)
        if (finding->layer == LAYER_PEERS && finding->health == HEALTH_FAIL &&
            g_str_has_prefix(finding->message, subject))
            return true;
    return false;
}

static void report_one(const NodeTrait *node_trait, const Group *usual, Health health, Pool *pool)
{
    const Trait *own = node_trait->trait, *theirs = usual->first->trait;
    const char *about = own->part ?: own->of;
    g_autofree char *subject = g_strconcat(own->rule->title,
                                           own->part ? " of "
                                           : *about  ? " for "
                                                     : "",
                                           about, ": ", NULL);
    if (own->part && has_failed_on(node_trait->node, subject)) /* a port's rate is compared in two ways */
        return;
    bool excused = own->rule->cloud_varies && node_trait->node->machine->traits->virtual;
    g_autofree char *missing = name_missing(own->names, theirs->names);
    note(node_trait->node, pool, excused ? HEALTH_WARN : health, own->rule->hint, "%s%s, where %s %s%s",
         subject, own->text, others_have(usual->count).text, theirs->text, missing);
}

static void report(const Group *group, const Group *usual, Health health, Pool *pool)
{
    for (const NodeTrait *each = group->first; each < group->first + group->count; each++)
        report_one(each, usual, health, pool);
}

static bool is_amount(const TraitRule *rule)
{
    return rule->odd_if == ODD_IF_SHORT || rule->odd_if == ODD_IF_WORSE;
}

static int by_value(const void *a, const void *b)
{
    const Trait *first = ((const NodeTrait *)a)->trait, *second = ((const NodeTrait *)b)->trait;
    return is_amount(first->rule) ? compare_doubles(&second->amount, &first->amount)
                                  : strcmp(first->text, second->text);
}

/* Sorts the nodes into groups. If the trait is an amount, the largest comes first. */
static GArray *groups_of(GArray *node_traits)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_array_sort(node_traits, by_value);
    Group *last = NULL;
    for (guint i = 0; i < node_traits->len; i++) {
        const NodeTrait *each = &g_array_index(node_traits, NodeTrait, i);
        const Trait *trait = each->trait, *first = last ? last->first->trait : NULL;
        if (!first || (is_amount(trait->rule) ? trait->amount < first->amount - first->slack
                                              : !text_is(trait->text, first->text))) {
            g_array_append_vals(groups, &(Group){ each }, 1);
            last = &g_array_index(groups, Group, groups->len - 1);
        }
        last->count++;
    }
    return groups;
}

/* Judges a node whose trait OWN puts it in GROUP. MANY nodes have more, and USUAL is the largest group of
 * those. A fault can only take something away, so what one node has is expected of all, unless the extra may
 * be a spare. */
static Health weigh_shortfall(const Trait *own, const Group *group, const Group *usual, guint many)
{
    double all = usual->first->trait->amount;
    guint few = group->count;
    if (own->rule->odd_if == ODD_IF_WORSE)
        return many >= few || !own->optional      ? HEALTH_FAIL
               : nodes_are_outnumbered(many, few) ? HEALTH_PASS
                                                  : HEALTH_WARN;
    bool nearly = own->amount > NEARLY_ALL * all || (own->amount == all - 1 && all > 2);
    if (nodes_are_outnumbered(few, many) || (nearly && many >= few))
        return HEALTH_FAIL;
    if (nodes_are_outnumbered(many, few))
        return HEALTH_PASS;
    return nearly || few < SEVERAL || many >= 2 * (guint64)few ? HEALTH_WARN : HEALTH_PASS;
}

static void compare_amounts(const Group *groups, guint count, Pool *pool)
{
    const Group *usual = groups; /* the largest group among those that have more */
    guint many = groups->count;
    for (const Group *group = groups + 1; group < groups + count; group++) {
        bool reported = false;
        for (const NodeTrait *each = group->first; each < group->first + group->count; each++) {
            Health health = weigh_shortfall(each->trait, group, usual, many);
            if (health != HEALTH_PASS)
                report_one(each, usual, health, pool);
            reported |= health != HEALTH_PASS;
        }
        if (!reported && nodes_are_outnumbered(many, group->count))
            for (const Group *larger = groups; larger < group; larger++)
                report(larger, group, HEALTH_WARN, pool);
        many += group->count;
        usual = group->count > usual->count ? group : usual;
    }
}

static Health weigh_difference(const Group *group, const Group *usual)
{
    const Trait *own = group->first->trait;
    OddIf odd_if = own->rule->odd_if;
    bool rare = nodes_are_outnumbered(group->count, usual->count);
    bool fault =
        (odd_if == ODD_IF_RARE && rare) ||
        (odd_if == ODD_IF_MINORITY && usual->count >= 2 * (guint64)group->count) ||
        (odd_if == ODD_IF_OLDER && rare && trait_version_compare(own->text, usual->first->trait->text) < 0);
    return fault ? HEALTH_FAIL : HEALTH_WARN;
}

static void compare_values(const Group *groups, guint count, Pool *pool)
{
    const Group *usual = groups, *rival = NULL;
    for (const Group *group = groups + 1; group < groups + count; group++) {
        rival = group->count == usual->count ? group : group->count > usual->count ? NULL : rival;
        usual = group->count > usual->count ? group : usual;
    }
    for (const Group *group = groups; group < groups + count; group++)
        if (group != usual)
            report(group, usual, weigh_difference(group, usual), pool);
    if (rival) /* nothing says which of them is right */
        report(usual, rival, HEALTH_WARN, pool);
}

/* Adds the trait NONE for each node that lacks this trait. NODE_TRAITS must be in the order of NODES. */
static void add_those_with_none(GArray *node_traits, const GPtrArray *nodes, const Trait *none)
{
    guint next = 0, with_trait = node_traits->len;
    EACH(Node, node, nodes) {
        if (next < with_trait && g_array_index(node_traits, NodeTrait, next).node == node)
            next++;
        else if (node->machine->traits->sees_devices)
            g_array_append_vals(node_traits, &(NodeTrait){ node, none }, 1);
    }
}

static void compare_trait(GArray *node_traits, const GPtrArray *nodes, Pool *pool)
{
    const Trait *example = g_array_index(node_traits, NodeTrait, 0).trait;
    const Trait none = { example->rule, example->of, .text = "none" };
    if (example->rule->absent_is_none)
        add_those_with_none(node_traits, nodes, &none);
    g_autoptr(GArray) groups = groups_of(node_traits);
    (is_amount(example->rule) ? compare_amounts : compare_values)((const Group *)(const void *)groups->data,
                                                                  groups->len, pool);
}

static guint hash_trait(const void *data)
{
    const Trait *trait = data;
    return g_direct_hash(trait->rule) + 31 * g_str_hash(trait->of) + (guint)trait->rank;
}

static gboolean are_same_trait(const void *a, const void *b)
{
    const Trait *first = a, *second = b;
    return first->rule == second->rule && first->rank == second->rank && text_is(first->of, second->of);
}

static void compare_traits(const GPtrArray *nodes, Pool *pool)
{
    g_autoptr(GHashTable) by_trait = g_hash_table_new(hash_trait, are_same_trait);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    EACH(Node, node, nodes) {
        const GArray *all = node->machine->traits->all;
        for (guint i = 0; i < all->len; i++) {
            Trait *trait = &g_array_index(all, Trait, i);
            GArray *node_traits = g_hash_table_lookup(by_trait, trait);
            if (!node_traits) {
                g_ptr_array_add(lists, node_traits = g_array_new(FALSE, FALSE, sizeof(NodeTrait)));
                g_hash_table_insert(by_trait, trait, node_traits);
            }
            g_array_append_vals(node_traits, &(NodeTrait){ node, trait }, 1);
        }
    }
    EACH(GArray, node_traits, lists)
        compare_trait(node_traits, nodes, pool);
}

/* Compares a node's CPUs and GPUs with its model's. models_of has already decided that it is not a model of
 * its own. LACKING is the health of a node that has fewer. */
static void compare_build(Node *node, const MachineModel *model, Health lacking, Pool *pool)
{
    const MachineTraits *own = node->machine->traits, *usual = model->usual;
    const char *order = "compare it with what was ordered";
    Figure others = others_have(model->usual_count);
    if (*own->cpu_model && *usual->cpu_model && !text_is(own->cpu_model, usual->cpu_model))
        note(node, pool, own->virtual ? HEALTH_WARN : HEALTH_FAIL, order, "CPU model: %s, where %s %s",
             own->cpu_model, others.text, usual->cpu_model);
    else if (islessgreater(own->cpus, usual->cpus))
        note(node, pool, own->cpus < usual->cpus ? lacking : HEALTH_WARN,
             "compare its sockets, cores and SMT with its peers' in 'lscpu' and the BIOS",
             "CPUs: %.0f, where %s %.0f", own->cpus, others.text, usual->cpus);
    if (*own->gpu_model && *usual->gpu_model && !text_is(own->gpu_model, usual->gpu_model))
        note(node, pool, HEALTH_FAIL, order, "GPU model: %s, where %s %s", own->gpu_model, others.text,
             usual->gpu_model);
    g_autofree char *missing = name_missing(own->gpu_addresses, usual->gpu_addresses);
    if (islessgreater(own->gpus, usual->gpus))
        note(node, pool, own->gpus < usual->gpus ? lacking : HEALTH_WARN,
             own->gpus < usual->gpus ? "power the node off and on; if the GPU stays away, have it replaced"
                                     : order,
             "GPUs on the bus: %.0f, where %s %.0f%s", own->gpus, others.text, usual->gpus, missing);
}

static bool stands_out(const Node *node)
{
    EACH(const Finding, finding, node->findings)
        if (finding->layer == LAYER_PEERS)
            return true;
    return false;
}

void health_compare(const GPtrArray *nodes, Pool *pool)
{
    const GPtrArray *models = models_of(nodes, pool);
    EACH(const MachineModel, model, models) {
        if (model->fuller)
            EACH(Node, node, model->nodes)
                compare_build(node, model->fuller, HEALTH_WARN, pool);
        if (model->nodes->len == 1) {
            if (models->len > 1)
                note(model->nodes->pdata[0], pool, HEALTH_UNKNOWN, NULL,
                     "no other node is of its model, so it was compared with none");
            continue;
        }
        EACH(Node, node, model->nodes)
            compare_build(node, model, HEALTH_FAIL, pool);
        compare_traits(model->nodes, pool);
        EACH(Node, node, model->nodes)
            if (!stands_out(node))
                note(node, pool, HEALTH_PASS, NULL,
                     "it lacks nothing that the other nodes of its model have");
    }
}
