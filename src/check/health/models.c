#include "check/health/models.h"

#include "base/text.h"

#include <math.h>

enum { SEVERAL = 3, MOST_CANDIDATES = 64 }; /* MOST_CANDIDATES keeps the work linear */

/* Nodes with the same product name, CPUs and GPUs. */
typedef struct Build {
    MachineModel model;
    struct Build *judged_as; /* NULL if it is a model of its own */
} Build;

static bool differ(const char *one, const char *other)
{
    return *one && *other && !text_is(one, other);
}

static bool is_variant(const MachineModel *few, const MachineModel *many)
{
    const MachineTraits *own = few->usual, *usual = many->usual;
    bool other_cpu = differ(own->cpu_model, usual->cpu_model),
         other_gpu = differ(own->gpu_model, usual->gpu_model),
         cpus_differ = islessgreater(own->cpus, usual->cpus),
         gpus_differ = islessgreater(own->gpus, usual->gpus);
    bool one_side = !(other_cpu || cpus_differ) || !(other_gpu || gpus_differ);
    /* A cloud uses one product name for all its sizes, so a virtual machine with other CPUs is another model.
     * A real machine that loses a socket loses that socket's GPUs too. */
    if (differ(own->product, usual->product) || (own->virtual && (cpus_differ || !one_side)))
        return false;
    if (!other_cpu && !other_gpu && !cpus_differ && !gpus_differ)
        return many->usual_count >= few->usual_count;
    if (few->usual_count == 1 && many->usual_count >= SEVERAL && one_side)
        return true;
    if (other_cpu || other_gpu || own->cpus > usual->cpus || own->gpus > usual->gpus)
        return false;
    /* No real model has half the CPUs or just a few GPUs fewer, so these are faults even if many nodes have
     * them. */
    bool lost_socket = !gpus_differ && 2 * own->cpus == usual->cpus,
         lost_gpus = !cpus_differ && 2 * own->gpus > usual->gpus;
    if (lost_gpus && own->gpus > 4 && fmod(own->gpus, 2) == 1) /* no server is sold with five or seven */
        return true;
    return nodes_are_outnumbered(few->usual_count, many->usual_count) ||
           ((lost_socket || lost_gpus) && (guint64)many->usual_count * 2 >= few->usual_count);
}

static bool may_lack_parts(const MachineModel *few, const MachineModel *many)
{
    const MachineTraits *own = few->usual, *usual = many->usual;
    return !own->virtual && text_is(own->product, usual->product) &&
           text_is(own->cpu_model, usual->cpu_model) && !differ(own->gpu_model, usual->gpu_model) &&
           own->cpus <= usual->cpus && own->gpus <= usual->gpus &&
           many->usual_count >= 2 * (guint64)few->usual_count;
}

static Build *root_of(Build *build)
{
    while (build->judged_as)
        build = build->judged_as;
    return build;
}

static int by_count(const void *a, const void *b)
{
    guint first = (*(Build *const *)a)->model.usual_count, second = (*(Build *const *)b)->model.usual_count;
    return (first < second) - (first > second);
}

static GPtrArray *builds_of(const GPtrArray *nodes, Pool *pool)
{
    GPtrArray *builds = pool_array(pool);
    GHashTable *by_key = pool_text_table(pool);
    EACH(Node, node, nodes) {
        const MachineTraits *traits = node->machine ? node->machine->traits : NULL;
        if (!traits)
            continue;
        char *key = pool_printf(pool, "%s\n%s\n%s\n%g %g", traits->product, traits->cpu_model,
                                traits->gpu_model, traits->cpus, traits->gpus);
        Build *build = g_hash_table_lookup(by_key, key);
        if (!build) {
            build = pool_alloc(pool, sizeof *build);
            build->model = (MachineModel){ traits, 0, pool_array(pool) };
            g_hash_table_insert(by_key, key, build);
            g_ptr_array_add(builds, build);
        }
        build->model.usual_count++;
        g_ptr_array_add(build->model.nodes, node);
    }
    g_ptr_array_sort(builds, by_count);
    return builds;
}

static int count_unknown(const MachineTraits *traits)
{
    return !*traits->product + !*traits->cpu_model + !!isnan(traits->cpus) + !!isnan(traits->gpus);
}

GPtrArray *models_of(const GPtrArray *nodes, Pool *pool)
{
    GPtrArray *builds = builds_of(nodes, pool), *models = pool_array(pool);
    /* A build is never judged as one about which less is known, since that could match two different
     * models. */
    EACH(Build, build, builds)
        for (guint i = 0; i < MIN(builds->len, MOST_CANDIDATES) && !build->judged_as; i++) {
            Build *other = builds->pdata[i];
            if (root_of(other) != build &&
                count_unknown(other->model.usual) <= count_unknown(build->model.usual) &&
                is_variant(&build->model, &other->model))
                build->judged_as = other;
        }
    EACH(Build, build, builds) {
        if (!build->judged_as) {
            g_ptr_array_add(models, &build->model);
            continue;
        }
        EACH(Node, node, build->model.nodes)
            g_ptr_array_add(root_of(build)->model.nodes, node);
    }
    EACH(MachineModel, model, models)
        for (guint i = 0; i < MIN(models->len, MOST_CANDIDATES) && !model->fuller; i++)
            if (may_lack_parts(model, models->pdata[i]))
                model->fuller = models->pdata[i];
    return models;
}
