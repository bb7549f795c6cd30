#include "fleet/delivery.h"

#include "base/quantity.h"
#include "base/text.h"
#include "judge/stats.h"

#include <math.h>

/* Like nodes may differ by this share in the CPUs and memory that they reserve for the system. */
#define RESERVED 0.05
enum { SEVERAL = 3 };

typedef struct Kind {
    const char *name;
    const Node *example;
    guint count;
    GArray *memories;         /* of double: the memory of each node, where it is known */
    double memory;            /* their median */
    bool small_ones_are_odd;  /* nodes with less memory are rare enough to be faulty */
    const struct Kind *usual; /* the kind that it is judged as; it may be this one */
    bool odd;
} Kind;

struct Delivery {
    const char *name;
    GPtrArray *kinds;
    GHashTable *by_name;
    GHashTable *by_node; /* each node's Kind in the first run, by the node's name */
    const Record *record;
    Pool *pool;
    const char *local_hardware; /* describes this machine, if the first run's nodes are described; or NULL */
};

static char *describe(const Node *node)
{
    g_autofree char *gpus =
        node_gpu_count(node) ? g_strdup_printf(", %d GPUs", node_gpu_count(node)) : g_strdup("");
    return g_strdup_printf("%s%s%d CPUs%s", node->hardware ?: "", node->hardware ? ", " : "",
                           node_cpu_count(node), gpus);
}

static Kind *kind_of(Delivery *delivery, const Node *node)
{
    if (!node->hardware && delivery->local_hardware) {
        Node *described = memcpy(pool_alloc(delivery->pool, sizeof *node), node, sizeof *node);
        described->model = described->hardware = delivery->local_hardware;
        node = described;
    }
    g_autofree char *name = describe(node);
    Kind *kind = g_hash_table_lookup(delivery->by_name, name);
    if (!kind) {
        kind = pool_alloc(delivery->pool, sizeof *kind);
        *kind = (Kind){ g_intern_string(name), node, 0, pool_values(delivery->pool, sizeof(double)), NAN };
        g_hash_table_insert(delivery->by_name, (void *)kind->name, kind);
        g_ptr_array_add(delivery->kinds, kind);
    }
    return kind;
}

static bool differs_only_in_reserve(const Kind *kind, const Kind *other)
{
    const Node *node = kind->example, *usual = other->example;
    return text_is(node->model, usual->model) && node_gpu_count(node) == node_gpu_count(usual) &&
           abs(node_cpu_count(node) - node_cpu_count(usual)) < RESERVED * node_cpu_count(usual);
}

static bool is_odd_beside(const Kind *kind, const Kind *other)
{
    const Node *node = kind->example, *usual = other->example;
    int cpus = node_cpu_count(node), all_cpus = node_cpu_count(usual), gpus = node_gpu_count(node),
        all_gpus = node_gpu_count(usual);
    if (kind->count <= 1 && other->count >= SEVERAL)
        return true;
    if (!text_is(node->model, usual->model) || cpus > all_cpus || gpus > all_gpus ||
        (cpus == all_cpus && gpus == all_gpus))
        return false;
    /* No real model has half the CPUs or one GPU fewer, so these are faults even if many nodes have them. */
    bool lost_socket = node->model && gpus == all_gpus && fabs(2.0 * cpus - all_cpus) < RESERVED * all_cpus,
         lost_gpu = cpus == all_cpus && gpus == all_gpus - 1 && all_gpus > 2;
    return nodes_are_outnumbered(kind->count, other->count) ||
           ((lost_socket || lost_gpu) && (guint64)other->count * 2 >= kind->count);
}

/* Whether ONE is the likelier kind for NODE to have been delivered as. */
static bool is_likelier(const Kind *one, const Kind *other, const Node *node)
{
    bool same = text_is(one->example->model, node->model);
    return same != text_is(other->example->model, node->model) ? same : one->count > other->count;
}

static void find_usual(Delivery *delivery, Kind *kind)
{
    kind->usual = kind;
    EACH(const Kind, other, delivery->kinds) {
        bool commoner = other->count > kind->count || (other->count == kind->count && other->usual == other);
        bool same = other != kind && commoner && differs_only_in_reserve(kind, other);
        if (same) {
            kind->usual = other;
            kind->odd = false;
            return;
        }
        if (other->count > 1 && is_odd_beside(kind, other) &&
            (!kind->odd || is_likelier(other, kind->usual, kind->example))) {
            kind->usual = other;
            kind->odd = true;
        }
    }
}

static bool lacks_memory(const Kind *kind, double memory)
{
    return memory > 0 && memory < (1 - RESERVED) * kind->memory;
}

static void weigh_memory(Kind *kind)
{
    const double *all = (const double *)(const void *)kind->memories->data;
    kind->memory = stats_median(all, kind->memories->len);
    guint small = 0;
    for (guint i = 0; i < kind->memories->len; i++)
        small += lacks_memory(kind, all[i]);
    kind->small_ones_are_odd = kind->count > 1 && nodes_are_outnumbered(small, kind->count - small);
}

/* Nothing is known about a node that could not be reached, and that is no evidence against it. */
static bool is_described(const Node *node)
{
    return node->hardware || node_cpu_count(node) > 0 || node_gpu_count(node) > 0;
}

static Kind *count_in(Delivery *delivery, const Node *node, guint count)
{
    if (!is_described(node))
        return NULL;
    Kind *kind = kind_of(delivery, node);
    kind->count += count;
    if (node->usable_memory > 0)
        g_array_append_val(kind->memories, node->usable_memory);
    return kind;
}

/* A retest may meet a kind that the first run did not. */
static const Kind *judged_kind(Delivery *delivery, const Node *node)
{
    Kind *kind = kind_of(delivery, node);
    if (!kind->usual)
        find_usual(delivery, kind);
    return kind;
}

/* Follows `usual` to its end, since that kind may in turn differ from a commoner one only in what it
 * reserves. */
static const Kind *usual_kind(Delivery *delivery, const Node *node)
{
    const Kind *usual = judged_kind(delivery, node)->usual;
    for (guint left = delivery->kinds->len; left > 0 && usual->usual && !usual->odd; left--)
        usual = usual->usual;
    return usual;
}

static Delivery *delivery_new(const Record *record, const char *name, const GPtrArray *nodes, Pool *pool)
{
    Delivery *delivery = pool_alloc(pool, sizeof *delivery);
    *delivery =
        (Delivery){ name, pool_array(pool), pool_text_table(pool), pool_text_table(pool), record, pool };
    json_t *saved = json_object_get(json_at(record->suite->fleet.retest, "delivery"), name), *item;
    size_t i;
    json_array_foreach(saved, i, item) {
        Kind *kind = count_in(delivery, node_from_json(item, pool),
                              (guint)CLAMP(json_integer_value(json_at(item, "count")), 0, G_MAXINT));
        EACH_JSON(member, json_at(item, "nodes"))
            g_hash_table_insert(delivery->by_node, (void *)(json_string_value(member) ?: ""), kind);
    }
    /* A local engine does not describe its machine, but an import describes each one by its CPU's model. */
    EACH(const Kind, kind, delivery->kinds)
        if (kind->example->hardware && !record->engine.place)
            delivery->local_hardware = record->header.start.host.cpu_model;
    if (!saved) {
        EACH(const Node, node, nodes)
            count_in(delivery, node, 1);
    }
    EACH(Kind, kind, delivery->kinds) {
        weigh_memory(kind);
        find_usual(delivery, kind);
    }
    EACH(const Node, node, nodes)
        if (!saved && node->name && is_described(node))
            g_hash_table_insert(delivery->by_node, (void *)node->name, (void *)usual_kind(delivery, node));
    return delivery;
}

Delivery *delivery_of_stage(const Record *record, const Workload *workload, Pool *pool)
{
    return delivery_new(record, workload->name, record_later_nodes(record, workload), pool);
}

Delivery *delivery_of_cases(const Record *record, const LikeCases *like, Pool *pool)
{
    if (record_later_nodes(record, like->workload))
        return delivery_of_stage(record, like->workload, pool);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    EACH(const CaseResult, each, like->cases)
        EACH(Node, node, each->bench_case->team)
            if (node->name && g_hash_table_add(seen, (void *)node->name))
                g_ptr_array_add(nodes, node);
    return delivery_new(record, like->name, nodes, pool);
}

const char *delivery_source(const Suite *suite)
{
    return json_text_at(suite->fleet.retest, "described_by") ?: suite->engine.type;
}

/* Returns NODE's kind in the first run if this is a retest with another engine, and otherwise NULL. Engines
 * describe the same hardware differently, so the node is looked up by its name. */
static const Kind *kind_by_name(const Delivery *delivery, const Node *node)
{
    const Suite *suite = delivery->record->suite;
    return node->name && !text_is(delivery_source(suite), suite->engine.type)
               ? g_hash_table_lookup(delivery->by_node, node->name)
               : NULL;
}

/* Returns a healthy node of KIND, as this run's engine describes it, or NULL. */
static const Node *find_partner(const Delivery *delivery, const Kind *kind)
{
    const Suite *suite = delivery->record->suite;
    EACH(const Workload, workload, suite->workloads)
        EACH(const Node, node, record_later_nodes(delivery->record, workload))
            if (kind_by_name(delivery, node) == kind && !fleet_retests_node(&suite->fleet, node->name))
                return node;
    return NULL;
}

static const char *memory_oddity(const Delivery *delivery, const Node *node, double usual)
{
    return pool_printf(delivery->pool, "%s has %s of memory, where the others have %s", node->name,
                       bytes_rounded(node->usable_memory).text, bytes_rounded(usual).text);
}

/* Engines also count CPUs and memory differently, so NODE is compared with a partner in this run if there is
 * one. */
static const char *oddity_by_name(const Delivery *delivery, const Kind *kind, const Node *node)
{
    if (!fleet_retests_node(&delivery->record->suite->fleet, node->name))
        return NULL;
    const Node *partner = find_partner(delivery, kind), *usual = partner ?: kind->example;
    if (node_gpu_count(node) < node_gpu_count(kind->example) ||
        (node_cpu_count(node) && node_cpu_count(node) <= (1 - RESERVED) * node_cpu_count(usual)) ||
        (partner && !text_is(node->model, partner->model))) {
        g_autofree char *own = describe(node), *theirs = partner ? describe(partner) : g_strdup(kind->name);
        return pool_printf(delivery->pool, "%s has %s, where others have %s", node->name, own, theirs);
    }
    if (kind->small_ones_are_odd && node->usable_memory < (1 - RESERVED) * usual->usable_memory)
        return memory_oddity(delivery, node, usual->usable_memory);
    return NULL;
}

const char *delivery_kind(Delivery *delivery, const Node *node)
{
    return (kind_by_name(delivery, node) ?: usual_kind(delivery, node))->name;
}

const char *delivery_oddity(Delivery *delivery, const Node *node)
{
    if (!is_described(node))
        return NULL;
    if (kind_by_name(delivery, node))
        return oddity_by_name(delivery, kind_by_name(delivery, node), node);
    const Kind *kind = judged_kind(delivery, node);
    if (kind->odd)
        return pool_printf(delivery->pool, "%s has %s, where %u others have %s", node->name, kind->name,
                           kind->usual->count, kind->usual->name);
    if (kind->small_ones_are_odd && lacks_memory(kind, node->usable_memory))
        return memory_oddity(delivery, node, kind->memory);
    return NULL;
}

guint delivery_kind_count(const Delivery *delivery)
{
    guint count = 0;
    EACH(const Kind, kind, delivery->kinds)
        count += kind->count && kind->usual == kind;
    return count;
}

void delivery_save(const Delivery *delivery, json_t *saved)
{
    json_t *kinds = json_array();
    GList *names = g_list_sort(g_hash_table_get_keys(delivery->by_node), (GCompareFunc)g_strcmp0);
    EACH(const Kind, kind, delivery->kinds) {
        Node typical = { .usable_cpus = kind->example->usable_cpus,
                         .usable_memory = kind->small_ones_are_odd ? kind->memory : NAN,
                         .hardware = kind->example->hardware,
                         .model = kind->example->model };
        json_t *item = node_to_json(&typical, node_offer(kind->example));
        json_object_del(item, "name");
        json_object_set_new(item, "count", json_integer(kind->count));
        json_object_set_new(item, "nodes", json_array());
        for (const GList *name = names; name; name = name->next)
            if (g_hash_table_lookup(delivery->by_node, name->data) == kind)
                json_array_append_new(json_at(item, "nodes"), json_text(name->data));
        json_array_append_new(kinds, item);
    }
    g_list_free(names);
    json_object_set_new(saved, delivery->name, kinds);
}
