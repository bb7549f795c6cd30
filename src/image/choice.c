#include "image/choice.h"

#include "base/text.h"
#include "gpu/api.h"
#include "model/rdma.h"

#define EXAMPLE_IMAGE "REGISTRY/seatrial:" SEATRIAL_VERSION

/* On CUDA, the builtins that are not listed here need only the driver. */
static bool calls_cuda_libraries(const Workload *workload)
{
    return text_is(workload->builtin, "matmul") || text_is(workload->builtin, "collective");
}

/* Only Kubernetes tells beforehand that a node has no RDMA devices. */
static bool runs_perftest(const Needs *needs, const GPtrArray *nodes)
{
    if (!text_is(needs->workload->builtin, "rdma"))
        return false;
    EACH(const Node, node, nodes)
        if (!rdma_is_unoffered(needs, node))
            return true;
    return array_length(nodes) == 0;
}

static ImageParts parts_on_node(const Needs *needs, const Node *node)
{
    const GpuVendor *vendor = needs_vendor(needs, node);
    if (!vendor)
        return 0;
    if (needs->names_gpu || text_is(needs_api(needs, vendor), API_CUDA))
        return calls_cuda_libraries(needs->workload) ? IMAGE_GPU : 0;
    return text_is(vendor->api, API_CUDA) ? 0 : IMAGE_OPENCL; /* NVIDIA's runtime comes with its driver */
}

static ImageParts parts_for_workload(const Workload *workload, const GPtrArray *nodes, Pool *pool)
{
    Needs needs = needs_of_workload(workload, pool);
    ImageParts parts = (workload->launcher == LAUNCHER_MPI ? IMAGE_MPI : 0) |
                       (runs_perftest(&needs, nodes) ? IMAGE_RDMA : 0);
    for (size_t point = 0, points = workload_points(workload); point < points; point++) {
        json_auto_t *params = workload_params(workload, point);
        g_autofree char *device = needs_device_argument(workload, params);
        needs.names_gpu |= needs_named_gpu(workload, params) != NAMES_NO_GPU;
        if (device && g_str_has_prefix(device, API_OPENCL))
            parts |= IMAGE_OPENCL;
    }
    needs_settle(&needs, nodes);
    bool shown = false;
    EACH(const Node, node, nodes)
        if (node->gpus.vendor) {
            parts |= parts_on_node(&needs, node);
            shown = true;
        }
    return shown ? parts : parts | parts_on_node(&needs, node_new(pool, NULL));
}

ImageParts image_parts_for(const Suite *suite, const Survey *survey)
{
    g_autoptr(Pool) pool = pool_new();
    ImageParts parts = 0;
    EACH(const Workload, workload, suite->workloads)
        if (workload->builtin && !workload->image)
            parts |= parts_for_workload(workload, survey ? survey->nodes : NULL, pool);
    return parts;
}

const ImageContents *image_gather_for(const Suite *suite, const Survey *survey, Pool *pool, Error **err)
{
    return image_gather(&(ImageRecipe){ image_parts_for(suite, survey), .allow_gaps = true }, pool, err);
}

char *image_remedy(ImageParts parts, const char *command)
{
    g_autofree char *options = image_options(parts);
    return g_strdup_printf(
        "with a registry that the nodes can reach, run `seatrial image push%s " EXAMPLE_IMAGE
        "`, and then `%s --builtin-image " EXAMPLE_IMAGE "`",
        options, command);
}
