#include "model/needs.h"

#include "base/quantity.h"
#include "gpu/api.h"
#include "model/template.h"

static void fill_parameter(GString *out, const char *name, void *params)
{
    g_string_append(out, json_text_at(params, name) ?: "{{}}");
}

char *needs_device_argument(const Workload *workload, const json_t *params)
{
    g_autoptr(GPtrArray) words = words_new();
    for (const char **word = workload->args; word && *word; word++)
        g_ptr_array_add(words, template_expand(*word, fill_parameter, (void *)params));
    const char *device = NULL;
    for (const char *const *word = words_end(words); *word; word++)
        if (text_is(*word, "--device") || text_is(*word, "-d"))
            device = word[1];
        else if (g_str_has_prefix(*word, "--device="))
            device = *word + strlen("--device=");
        else if (g_str_has_prefix(*word, "-d"))
            device = *word + strlen("-d");
    return device ? g_ascii_strdown(device, -1) : NULL;
}

/* An OpenCL device may be a CPU, so only a CUDA device counts as a GPU. */
int needs_named_gpu(const Workload *workload, const json_t *values)
{
    g_autofree char *device = workload->builtin ? needs_device_argument(workload, values) : NULL;
    long index = 0;
    if (!device || (!text_is(device, "cuda") && !g_str_has_prefix(device, "cuda:")))
        return NAMES_NO_GPU;
    bool known = !strchr(device, ':') || count_parse(strchr(device, ':') + 1, 0, GPUS_MOST, &index, NULL);
    return known ? (int)index : NAMES_SOME_GPU;
}

Needs needs_of_case(const Workload *workload, const json_t *params, Pool *pool)
{
    Needs needs = { workload, &workload->merged_pod, workload_resources(workload, params, pool),
                    workload->each_gpu };
    int named = needs_named_gpu(workload, params);
    needs.names_gpu = named != NAMES_NO_GPU;
    const char *device = json_text_at(params, "device");
    if (needs.each_gpu == EACH_GPU_AUTO && device)
        needs.each_gpu = text_is(device, "cpu") ? EACH_GPU_NO : EACH_GPU_TOGETHER;
    bool any = needs.names_gpu || needs.resources.gpus < 0 ||
               (needs.each_gpu && needs.each_gpu != EACH_GPU_AUTO) || array_length(needs.pod->claims) > 0;
    needs.gpus = MAX(MAX(needs.each_gpu ? 0 : needs.resources.gpus, any), named + 1);
    needs.vendor = gpu_vendor_named(gpu_vendor_names[needs.resources.gpu_vendor]);
    return needs;
}

Needs needs_of_workload(const Workload *workload, Pool *pool)
{
    static const PodSettings no_pod;
    if (!workload)
        return (Needs){ .pod = &no_pod, .any_work = true };
    Needs most = needs_of_case(workload, json_keep(pool, workload_params(workload, 0)), pool);
    for (size_t point = 1, points = workload_points(workload); point < points; point++) {
        g_autoptr(Pool) scratch = pool_new();
        Needs one = needs_of_case(workload, json_keep(scratch, workload_params(workload, point)), scratch);
        most.gpus = MAX(most.gpus, one.gpus);
        most.each_gpu = MAX(most.each_gpu, one.each_gpu);
        most.resources.gpus = MIN(most.resources.gpus, one.resources.gpus) < 0 ? -1 : most.gpus;
        most.resources.cpus = MAX(most.resources.cpus, one.resources.cpus);
        most.resources.memory = MAX(most.resources.memory, one.resources.memory);
    }
    /* Such a workload is planned only on nodes that have GPUs, so it must not make GPUs a requirement for
     * every node. */
    if (workload_is_only_for_gpus(workload)) {
        most.each_gpu = needs_gpu(&most) || most.each_gpu ? EACH_GPU_AUTO : EACH_GPU_NO;
        most.gpus = most.resources.gpus = 0;
    }
    return most;
}

void needs_settle(Needs *needs, const GPtrArray *nodes)
{
    if (needs->each_gpu != EACH_GPU_AUTO)
        return;
    bool shown = false;
    EACH(const Node, node, nodes)
        shown |= node->gpus.present > 0;
    needs->each_gpu = shown ? EACH_GPU_TOGETHER : EACH_GPU_NO;
    needs->gpus = MAX(needs->gpus, shown ? 1 : MAX(needs->resources.gpus, needs->resources.gpus < 0));
}

const char *needs_api(const Needs *needs, const GpuVendor *vendor)
{
    vendor = gpu_vendor_or_usual(vendor);
    return needs->workload && needs->workload->own_builtin ? gpu_api_of_build(vendor) : vendor->api;
}

bool needs_take(const Needs *needs, const GpuOffer *offer)
{
    const char *resource = needs->pod->gpu_resource;
    if (offer->count == 0 || (needs->vendor && needs->vendor != offer->vendor))
        return false;
    if (offer->outranked && !needs->vendor && !resource)
        return false;
    if (offer->integrated)
        return needs->vendor || (needs_gpu(needs) && !offer->by_name);
    if (!offer->resource && !offer->device_class) /* not Kubernetes, where kinds go by resource */
        return needs->vendor || !offer->by_name;
    const GpuOffer *planned = needs->planned;
    if (planned && (planned->resource || planned->device_class))
        return text_is(offer->resource, planned->resource) &&
               text_is(offer->device_class, planned->device_class);
    if (array_length(needs->pod->claims) > 0)
        return offer->device_class;
    if (resource)
        return text_is(offer->resource, resource);
    return !offer->for_own_claims && (!offer->by_name || needs->each_gpu);
}

const GpuOffer *needs_offer(const Needs *needs, const Node *node)
{
    EACH(const GpuOffer, offer, node->gpus.offers)
        if (needs_take(needs, offer))
            return offer;
    return NULL;
}
