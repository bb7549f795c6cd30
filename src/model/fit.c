/* Whether a node has what a case needs, and the words for when it has not. */
#include "base/quantity.h"
#include "base/text.h"
#include "gpu/api.h"
#include "model/needs.h"
#include "model/rdma.h"

#include <math.h>

bool needs_tolerate(const Needs *needs, const Taint *taint)
{
    EACH(const Toleration, toleration, needs->pod->tolerations) {
        bool any_value = toleration->match ? text_is(toleration->match, "Exists") : !toleration->value;
        if ((!toleration->key || text_is(toleration->key, taint->key)) &&
            (!toleration->effect || text_is(toleration->effect, taint->effect)) &&
            (any_value || text_is(toleration->value ?: "", taint->value)))
            return true;
    }
    return false;
}

static const char *unmatched_label(const Needs *needs, const Node *node)
{
    const char *key;
    json_t *value;
    json_object_foreach(needs->pod->node_selector, key, value)
        if (!text_is(json_string_value(value), node_label(node, key)))
            return key;
    return NULL;
}

static void fit_taints(NodeFit *fit, const Needs *needs, const Node *node)
{
    fit->cordoned = node->cordoned && !needs_tolerate(needs, &(Taint){ CORDON_TAINT, "", "NoSchedule" });
    EACH(const Taint, taint, node->taints) {
        if (needs_tolerate(needs, taint) ||
            (taint->for_gpus && (needs_gpu(needs) || needs->resources.rdma || needs->any_work)))
            continue;
        if (text_is(taint->key, CORDON_TAINT))
            fit->cordoned = true;
        else
            fit->taint = fit->taint ?: taint;
    }
}

/* A pod's request is its limit, unless it has both. */
static double requested(const Needs *needs, const char *resource)
{
    const json_t *given =
        json_object_get(needs->pod->requests, resource) ?: json_object_get(needs->pod->limits, resource);
    double amount = text_is(resource, "cpu")      ? needs->resources.cpus
                    : text_is(resource, "memory") ? needs->resources.memory
                                                  : 0;
    if (json_is_string(given))
        quantity_parse(json_string_value(given), &amount, NULL);
    return amount;
}

static void fit_resource(NodeFit *fit, const Needs *needs, const Node *node, const char *resource)
{
    double offered = NAN, wanted = requested(needs, resource);
    for (guint i = 0; i < node->allocatable->len; i++)
        if (text_is(g_array_index(node->allocatable, Allocatable, i).resource, resource))
            offered = g_array_index(node->allocatable, Allocatable, i).amount;
    if (wanted > 0 && !(offered >= wanted) && (!fit->resource || (isnan(fit->offered) && !isnan(offered)))) {
        fit->resource = resource;
        fit->offered = offered;
        fit->requested = wanted;
    }
}

static void fit_resources(NodeFit *fit, const Needs *needs, const Node *node)
{
    const char *resource;
    json_t *amount;
    fit_resource(fit, needs, node, "cpu");
    fit_resource(fit, needs, node, "memory");
    json_object_foreach(needs->pod->requests, resource, amount)
        fit_resource(fit, needs, node, resource);
    json_object_foreach(needs->pod->limits, resource, amount)
        fit_resource(fit, needs, node, resource);
}

/* Finds why a builtin could not compute on the node's GPUs. If it ran there anyway it would fail, and a
 * healthy GPU would be blamed. */
static Undrivable find_undrivable(const Needs *needs, const Node *node, const GpuOffer *offer)
{
    if (!offer || !needs_gpu(needs) || !needs->workload->builtin || needs->names_gpu ||
        !text_is(needs_api(needs, offer->vendor), API_OPENCL))
        return DRIVABLE;
    return node->gpus.no_opencl                                                 ? UNDRIVABLE_NO_OPENCL
           : needs->each_gpu && text_is(needs->workload->builtin, "collective") ? UNDRIVABLE_RANKS
                                                                                : DRIVABLE;
}

NodeFit needs_fit(const Needs *needs, const Node *node)
{
    const GpuOffer *offer = needs_offer(needs, node);
    /* The suite's own resource claims may be for the devices of a driver that seatrial does not know. */
    bool countable = node->gpus.offers && (needs->each_gpu || array_length(needs->pod->claims) == 0);
    NodeFit fit = { .label = node->labels ? unmatched_label(needs, node) : NULL,
                    .down = node->down,
                    .gpus = offer       ? (double)offer->count
                            : countable ? 0
                                        : NAN };
    fit.few_gpus = fit.gpus < (double)needs->gpus;
    fit.undrivable = find_undrivable(needs, node, offer);
    fit.no_rdma = needs->resources.rdma == RDMA_REQUIRED && rdma_is_unoffered(needs, node);
    fit_taints(&fit, needs, node);
    if (node->allocatable)
        fit_resources(&fit, needs, node);
    else /* a quota above the node's CPUs would be accepted, and reported as if it had been granted */
        fit.few_cpus = node_cpu_count(node) && needs->resources.cpus > node_cpu_count(node);
    return fit;
}

static Figure show_amount(const char *resource, double amount)
{
    bool bytes = text_is(resource, "memory") || text_is(resource, "ephemeral-storage") ||
                 g_str_has_prefix(resource, "hugepages-");
    amount = fmax(0, amount);
    return bytes ? bytes_rounded(amount) : number_exact(round(amount * 1000) / 1000);
}

static char *lacking_resource(const NodeFit *fit)
{
    return g_strdup_printf("has %s %s of the %s asked for", show_amount(fit->resource, fit->offered).text,
                           fit->resource, show_amount(fit->resource, fit->requested).text);
}

static bool refuse_gpus(const NodeFit *fit, const Needs *needs, const Node *node, const char *title,
                        Error **err)
{
    const NodeGpus *gpus = &node->gpus;
    g_autofree char *why = gpus->why_fewer ? g_strconcat(": ", gpus->why_fewer, NULL) : g_strdup("");
    if (needs->each_gpu && fit->gpus == 0)
        error_set(err, "it runs on each GPU, and %s has none%s%s", node->name ?: title,
                  gpus->present > 0 ? " that can be used" : "", why);
    else
        error_set(err, "it %s %ld GPU%s, and %s has %.0f%s", needs->each_gpu ? "was planned for" : "asks for",
                  needs->gpus, plural(needs->gpus), title, fit->gpus, why);
    return error_hint(err, "%s",
                      gpus->hint
                          ?: "`seatrial check` shows why a GPU is not found; on a cluster, choose "
                             "nodes with 'nodes'");
}

static bool refuse_undrivable(const NodeFit *fit, const Needs *needs, const Node *node, const char *title,
                              Error **err)
{
    const GpuVendor *vendor = needs_offer(needs, node)->vendor;
    bool by_build = text_is(vendor->api, API_CUDA);
    error_set(err, "%s reaches %s's GPUs only through OpenCL, %s%s", by_build ? "this build" : "seatrial",
              vendor->title,
              fit->undrivable == UNDRIVABLE_RANKS ? "which has no collectives"
                                                  : "and no platform offers one on ",
              fit->undrivable == UNDRIVABLE_RANKS ? "" : title);
    if (fit->undrivable == UNDRIVABLE_RANKS)
        return error_hint(err, by_build ? "build seatrial with nvcc in PATH, or name an image that was with "
                                          "--builtin-image"
                                        : "run the maker's own tests of collectives; on AMD, run rccl-tests "
                                          "with 'reader: nccl-tests', as docs/collective.md shows");
    return error_hint(err, "install libOpenCL.so.1 and name the maker's library in /etc/OpenCL/vendors%s",
                      by_build ? ", or build seatrial with nvcc in PATH" : "");
}

bool fit_refuse(const NodeFit *fit, const Needs *needs, const Node *node, const char *title, Error **err)
{
    if (fit->few_gpus)
        return refuse_gpus(fit, needs, node, title, err);
    if (fit->undrivable)
        return refuse_undrivable(fit, needs, node, title, err);
    if (fit->no_rdma) {
        error_set(err, "it asks for RDMA, and %s offers no such resource", title);
        return error_hint(err, RDMA_INSTALL_PLUGIN);
    }
    g_autofree char *lack = fit->few_cpus ? NULL : lacking_resource(fit);
    if (lack)
        error_set(err, "%s %s", title, lack);
    else
        error_set(err, "it asks for %s CPUs, and %s has %d to use", number_exact(needs->resources.cpus).text,
                  title, node_cpu_count(node));
    return error_hint(err, "ask for %s, or run it on a larger machine", lack ? "less" : "fewer");
}

char *fit_obstacle(const NodeFit *fit, const Needs *needs, const Node *node)
{
    const char *wanted = json_string_value(json_object_get(needs->pod->node_selector, fit->label));
    if (fit->label && node_label(node, fit->label))
        return g_strdup_printf("has %s=%s, not %s", fit->label, node_label(node, fit->label), wanted);
    if (fit->label)
        return g_strdup_printf("lacks the label %s=%s", fit->label, wanted);
    if (fit->down || fit->cordoned)
        return g_strdup(fit->down ? "is not ready" : "is cordoned");
    if (fit->taint)
        return g_strdup_printf("has the taint %s", fit->taint->text);
    return fit->resource ? lacking_resource(fit) : NULL;
}
