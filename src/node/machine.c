#include "node/machine.h"

#include "base/os/batch-slot.h"
#include "base/os/cgroup.h"
#include "base/os/cpus.h"
#include "base/os/descriptors.h"
#include "base/os/file.h"
#include "base/text.h"
#include "gpu/api.h"
#include "node/machine-gpus.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

/* Returns the lesser of the load average and the number of processes running now, since the average lags
 * behind work that has ended and the current count is noisy. */
static double competing_load(const char *root)
{
    g_autofree char *text = file_value("%s/proc/loadavg", root);
    g_auto(GStrv) fields = g_strsplit(text ? text : "", " ", 5);
    if (g_strv_length(fields) < 4)
        return NAN;
    return fmax(0, fmin(g_ascii_strtod(fields[0], NULL), g_ascii_strtod(fields[3], NULL) - 1));
}

/* The first governor other than "performance", if there is one. */
static const char *governor(Pool *pool, const MachineRequest *request, const CpuSet *allowed)
{
    const char *found = NULL;
    for (int cpu = 0, left = cpuset_count(allowed); left > 0; cpu++) {
        if (!cpuset_has(allowed, cpu))
            continue;
        char *name =
            file_value("%s/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", request->root, cpu);
        found = name ? pool_keep(pool, name, g_free) : found;
        left = request->thorough && (!found || text_is(found, "performance")) ? left - 1 : 0;
    }
    return found;
}

static double soft_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return NAN;
    return limit.rlim_cur == RLIM_INFINITY ? INFINITY : (double)limit.rlim_cur;
}

Node *machine_node(Pool *pool, const MachineRequest *request)
{
    const char *root = request->root;
    CpuSet allowed = cpuset_allowed();
    g_autofree char *infiniband = g_strconcat(root, "/dev/infiniband", NULL);
    Node *node = node_new(pool, g_get_host_name());
    MachineDetails *machine = node->machine = pool_alloc(pool, sizeof *machine);
    *machine = (MachineDetails){
        .live = true,
        .load = competing_load(root),
        .governor = governor(pool, request, &allowed),
        .cpus_online = (double)sysconf(_SC_NPROCESSORS_ONLN),
        .cpus_allowed = cpuset_count(&allowed),
        .cpu_quota = cgroup_cpu_quota(root),
        .memory_limit = cgroup_memory_limit(root),
        .directory = pool_text(pool, request->directory),
        .open_files = (double)descriptors_given_limit().rlim_cur,
        .address_space = soft_limit(RLIMIT_AS),
        .cpu_time = soft_limit(RLIMIT_CPU),
        .locked_memory = soft_limit(RLIMIT_MEMLOCK),
        .processes = soft_limit(RLIMIT_NPROC),
        .file_size = soft_limit(RLIMIT_FSIZE),
        .rdma = access(infiniband, F_OK) == 0,
    };
    node->cpus = node->usable_cpus = fmin(machine->cpus_allowed, machine->cpu_quota);
    BatchSlot slot = batch_slot_declared(environ);
    if (slot.cpus && slot.cpus < node->usable_cpus) {
        node->cpus = node->usable_cpus = slot.cpus;
        node->slot = slot.source;
    }
    node->memory = node->usable_memory =
        fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), machine->memory_limit);
    struct statvfs disk;
    if (request->directory && statvfs(request->directory, &disk) == 0)
        node->disk = (double)disk.f_bavail * (double)disk.f_frsize;
    machine_find_gpus(node, pool, request);
    return node;
}

Node *machine_node_of_report(Pool *pool, const char *name, const GpuDriver *driver, const GpuVendor *vendor)
{
    Node *node = node_new(pool, name);
    node->machine = pool_alloc(pool, sizeof *node->machine);
    node->machine->driver = driver;
    if (!vendor || vendor == driver->vendor)
        machine_take_gpus(node, pool, driver);
    return node;
}

static bool builtins_need_opencl(const SuiteNeeds *needs, const Node *node)
{
    EACH(const Placement, placement, needs->placements) {
        const Needs *one = &placement->needs;
        const GpuOffer *offer = needs_offer(one, node);
        if (offer && one->workload && one->workload->builtin && (needs_gpu(one) || one->each_gpu) &&
            text_is(needs_api(one, offer->vendor), API_OPENCL))
            return true;
    }
    return false;
}

Survey *machine_survey(const SurveyRequest *request, const char *directory, bool native)
{
    const SuiteNeeds *needs = request->needs;
    bool check = request->purpose == SURVEY_CHECK;
    Node *node = machine_node(needs->pool,
                              &(MachineRequest){ request->root, directory, needs->vendor,
                                                 check || suite_needs_gpus(needs), check, request->seconds });
    if (check || (native && request->purpose == SURVEY_RUN && builtins_need_opencl(needs, node)))
        machine_ask_opencl(node, needs->pool, request->seconds);
    node->gpus.no_opencl = native && node->machine->opencl.platforms && !node->machine->opencl.gpu;
    Survey *survey = survey_new(needs->pool);
    survey->local = survey->listed = true;
    survey_add(survey, node);
    return survey;
}
