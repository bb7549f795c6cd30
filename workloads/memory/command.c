/* memory: the bandwidth of a device's memory, and of its link to the host (docs/memory.md). */
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/memory/arrays.h"
#include "workloads/memory/transfer.h"

enum { CACHES_PER_ARRAY = 4 }; /* STREAM's rule */
#define LEAST_DEFAULT (128 * MIB)
#define GPU_DEFAULT (1024 * MIB) /* a pass must be long beside a launch */
#define LONGEST_TRANSFER (128 * MIB)

typedef struct {
    const char *size;
    double duration;
} Options;

static const Option option_table[] = {
    { "size", 0, OPTION_TEXT, offsetof(Options, size), "BYTES",
      "Of each of the three arrays, such as 512Mi (default: four times the caches, or more)" },
    { "duration", 0, OPTION_DURATION, offsetof(Options, duration), "TIME",
      "Measure for this long, shared among the figures", "3s" },
    { 0 },
};

typedef struct {
    DeviceInfo device;
    Placement *placement; /* on the CPU */
    size_t cache, size;
} MemoryPlan;

static void plan_clear(MemoryPlan *plan)
{
    placement_free(plan->placement);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MemoryPlan, plan_clear)

static bool choose_size(const char *asked, int threads, MemoryPlan *plan, Error **err)
{
    const DeviceInfo *device = &plan->device;
    double most = 0.3 * (double)device->memory, size;
    if (device->largest_buffer)
        most = fmin(most, (double)device->largest_buffer);
    if (!asked || !quantity_parse(asked, &size, NULL)) {
        /* The default size shrinks where memory is tight, but not so far that the caches would be measured
         * instead. */
        size_t wanted =
            MAX(CACHES_PER_ARRAY * plan->cache, text_is(device->type, "cpu") ? LEAST_DEFAULT : GPU_DEFAULT);
        size = fmax(fmin((double)wanted, most * 2 / 3), 2 * (double)plan->cache);
    }
    if (size > most) {
        error_set(err, "%s has %s, which is too little for three arrays of %s", device->id,
                  bytes_rounded((double)device->memory).text, bytes_rounded(size).text);
        return error_hint(err, asked ? "choose a smaller --size"
                                     : "allow it more memory; a smaller --size would fit in the caches");
    }
    size_t unit = BLOCK * sizeof(double) * (plan->placement ? (size_t)threads : 1);
    plan->size = ((size_t)size + unit - 1) / unit * unit;
    if (device->largest_buffer && plan->size > device->largest_buffer)
        plan->size -= unit;
    return true;
}

static bool settle(const Options *options, const Trial *trial, MemoryPlan *plan, Error **err)
{
    if (!device_find(trial, &plan->device, err))
        return false;
    plan->cache = plan->device.cache;
    if (plan->device.kind == DEVICE_CPU) {
        plan->placement = placement_new(trial->threads, err);
        if (!plan->placement)
            return false;
        plan->cache = plan->placement->cache;
    }
    return choose_size(options->size, trial->threads, plan, err);
}

static bool validate(const void *options, Error **err)
{
    return size_is_valid(((const Options *)options)->size, err);
}

static bool check(const void *options, const Trial *trial, Error **err)
{
    g_auto(MemoryPlan) plan = { 0 };
    return settle(options, trial, &plan, err);
}

static void describe_arrays(const MemoryPlan *plan, Trial *trial)
{
    bool in_cache = plan->size < 2 * plan->cache;
    json_auto_t *run_info = json_pack("{sI so si}", "array_bytes", (json_int_t)plan->size, "cache_bytes",
                                      plan->cache ? json_integer((json_int_t)plan->cache) : json_null(),
                                      "threads", trial->threads);
    json_object_update(trial->run_info, run_info);
    json_object_set_new(trial->report, "in_cache", plan->cache ? json_boolean(in_cache) : json_null());
    g_string_append_printf(trial->text, "arrays: 3 of %s; caches: %s\n",
                           bytes_rounded((double)plan->size).text,
                           plan->cache ? bytes_rounded((double)plan->cache).text : "unknown");
    if (in_cache)
        g_string_append(trial->text, "warning: arrays this small measure the caches as well as the memory\n");
}

static void describe_nodes(json_t *nodes, Trial *trial)
{
    size_t i;
    json_t *node;
    json_array_foreach(nodes, i, node) {
        const json_t *local = json_object_get(node, "local");
        int threads = (int)json_figure_at(node, "threads");
        g_string_append_printf(trial->text, "node %.0f: %d thread%s%s, %s\n", json_figure_at(node, "node"),
                               threads, plural(threads),
                               json_is_true(json_object_get(node, "bound")) ? "" : " that could not be bound",
                               json_is_null(local)   ? "placement of pages unknown"
                               : json_is_true(local) ? "all pages local"
                                                     : "SOME PAGES ON ANOTHER NODE");
    }
    json_object_set_new(trial->report, "nodes", nodes);
}

static void publish(Trial *trial, const char *name, const Meter *meter, const char *kernel)
{
    json_object_set_new(trial->report, name,
                        json_pack("{ss so}", "kernel", kernel, "rates", meter_rates(meter)));
    trial_score(trial, name, meter_rate(meter), "GB/s");
    g_string_append_printf(trial->text, "verified: %s, with %s\n", name, kernel);
}

static bool measure_arrays(const MemoryPlan *plan, Device *device, double duration, Trial *trial, Error **err)
{
    g_autoptr(Team) team = team_new(trial->threads, err);
    if (!team)
        return false;
    g_autoptr(Pool) pool = pool_new();
    size_t length = plan->size / sizeof(double);
    Arrays *arrays = plan->placement ? arrays_on_cpu(length, plan->placement, team, pool, err)
                                     : arrays_on_device(length, device, team, pool, err);
    if (!arrays)
        return false;
    if (plan->placement)
        describe_nodes(arrays_nodes(arrays), trial);
    for (Operation operation = 0; operation < OPERATIONS; operation++) {
        Meter meter;
        const char *kernel;
        if (!arrays_measure(arrays, operation, duration, &meter, &kernel, err))
            return false;
        publish(trial, operation_names[operation], &meter, kernel);
    }
    return true;
}

static bool measure_link(const MemoryPlan *plan, Device *device, double duration, Trial *trial, Error **err)
{
    Meter there, back;
    if (!transfer_measure(device, MIN(plan->size, LONGEST_TRANSFER), duration, &there, &back, err))
        return false;
    publish(trial, "to_device", &there, "page-locked memory");
    publish(trial, "from_device", &back, "page-locked memory");
    return true;
}

static bool run(const void *data, Trial *trial, Error **err)
{
    const Options *options = data;
    g_auto(MemoryPlan) plan = { 0 };
    g_autoptr(Device) device = settle(options, trial, &plan, err) ? device_open(trial, err) : NULL;
    if (!device)
        return false;
    describe_arrays(&plan, trial);
    bool linked = plan.device.kind != DEVICE_CPU;
    double each = options->duration / (OPERATIONS + linked);
    return (measure_arrays(&plan, device, each, trial, err) &&
            (!linked || measure_link(&plan, device, each, trial, err))) ||
           error_prefix(err, "%s", plan.device.id);
}

const Builtin builtin_memory = {
    .usage = { .name = "memory",
               .summary = "Measure memory bandwidth, verifying what was moved",
               .about = "On an OpenCL or CUDA device it also measures copies from the host and back.",
               .options = option_table,
               .examples = "seatrial-workload memory\n"
                           "seatrial-workload memory --threads 1\n"
                           "seatrial-workload memory --device cuda --size 20Gi --duration 10m\n" },
    .options_size = sizeof(Options),
    .validate = validate,
    .check = check,
    .run = run,
};
