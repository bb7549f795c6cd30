#include "model/telemetry.h"

#include "base/text.h"

static const char *const use_names[] = {
    [GPU_USE_BUSY] = "busy", [GPU_USE_IDLE] = "idle", [GPU_USE_UNUSED] = "unused"
};

const char *const throttle_names[THROTTLE_COUNT] = {
    [THROTTLE_POWER_CAP] = "power_cap",
    [THROTTLE_HARDWARE_SLOWDOWN] = "hardware_slowdown",
    [THROTTLE_SOFTWARE_THERMAL] = "software_thermal",
    [THROTTLE_HARDWARE_THERMAL] = "hardware_thermal",
    [THROTTLE_POWER_BRAKE] = "power_brake",
};

static const char *const trace_names[TRACE_COUNT] = {
    [TRACE_SECONDS] = "seconds",     [TRACE_MACHINE_CPUS] = "machine_cpus",       [TRACE_CPU_MHZ] = "cpu_mhz",
    [TRACE_CPU_WATTS] = "cpu_watts", [TRACE_GPU_UTILISATION] = "gpu_utilisation", [TRACE_GPU_MHZ] = "gpu_mhz",
    [TRACE_GPU_WATTS] = "gpu_watts", [TRACE_GPU_CELSIUS] = "gpu_celsius",
};

/* A timeline holds these by name, so that it keeps the order and the unknown traces of a journal. */
typedef struct {
    const char *name; /* static or interned */
    GArray *values;
} Trace;

static const JsonType as_use, as_throttles, as_gpus, as_timeline;

#define GPU_KEY(member, type) #member, &(type), offsetof(GpuTelemetry, member)
#define KEY(member, type) #member, &(type), offsetof(Telemetry, member)

static const JsonKey gpu_keys[] = {
    { GPU_KEY(uuid, json_as_text) },
    { GPU_KEY(serial, json_as_text) },
    { GPU_KEY(use, as_use) },
    { GPU_KEY(index, json_as_double) },
    { GPU_KEY(utilisation, json_as_double) },
    { GPU_KEY(utilisation_before, json_as_double) },
    { GPU_KEY(memory_used, json_as_double) },
    { GPU_KEY(mhz, json_as_double) },
    { GPU_KEY(mhz_least, json_as_double) },
    { GPU_KEY(mhz_most, json_as_double) },
    { GPU_KEY(memory_mhz, json_as_double) },
    { GPU_KEY(watts, json_as_double) },
    { GPU_KEY(watts_most, json_as_double) },
    { GPU_KEY(joules, json_as_double) },
    { GPU_KEY(celsius_most, json_as_double) },
    { GPU_KEY(throttle_reasons, as_throttles) },
    { GPU_KEY(ecc_corrected, json_as_double) },
    { GPU_KEY(ecc_uncorrected, json_as_double) },
    { 0 },
};

static const JsonKey telemetry_keys[] = {
    { KEY(seconds, json_as_double) },
    { KEY(cpus, json_as_double) },
    { KEY(machine_cpus, json_as_double) },
    { KEY(machine_cpus_total, json_as_double) },
    { KEY(steal, json_as_double) },
    { KEY(throttled, json_as_double) },
    { KEY(cpu_mhz, json_as_double) },
    { KEY(cpu_mhz_least, json_as_double) },
    { KEY(cpu_mhz_most, json_as_double) },
    { KEY(pressure_cpu, json_as_double) },
    { KEY(pressure_memory, json_as_double) },
    { KEY(pressure_io, json_as_double) },
    { KEY(memory_used, json_as_double) },
    { KEY(memory_available, json_as_double) },
    { KEY(cpu_joules, json_as_double) },
    { KEY(gpus, as_gpus), .optional = true },
    { KEY(gpu_wait, json_as_double), .optional = true },
    { KEY(gpu_error, json_as_text), .optional = true },
    { KEY(timeline, as_timeline), .optional = true },
    { 0 },
};

Telemetry *telemetry_new(void)
{
    Telemetry *telemetry = g_new0(Telemetry, 1);
    json_struct_init(telemetry_keys, telemetry);
    return telemetry;
}

void telemetry_free(Telemetry *telemetry)
{
    if (!telemetry)
        return;
    g_clear_pointer(&telemetry->gpus, g_ptr_array_unref);
    g_clear_pointer(&telemetry->timeline, g_ptr_array_unref);
    json_decref(telemetry->rest);
    g_free(telemetry);
}

static void gpu_free(void *gpu)
{
    json_decref(((GpuTelemetry *)gpu)->rest);
    g_free(gpu);
}

static GpuTelemetry *add_gpu(GPtrArray *gpus, const json_t *json)
{
    GpuTelemetry *gpu = g_new(GpuTelemetry, 1);
    gpu->rest = json_struct_read(gpu_keys, gpu, json);
    g_ptr_array_add(gpus, gpu);
    return gpu;
}

static GPtrArray *watched_gpus(Telemetry *telemetry)
{
    if (!telemetry->gpus)
        telemetry->gpus = g_ptr_array_new_with_free_func(gpu_free);
    return telemetry->gpus;
}

GpuTelemetry *telemetry_add_gpu(Telemetry *telemetry)
{
    return add_gpu(watched_gpus(telemetry), NULL);
}

void telemetry_set_gpu_error(Telemetry *telemetry, const char *why)
{
    g_ptr_array_set_size(watched_gpus(telemetry), 0);
    telemetry->gpu_error = g_intern_string(why);
}

static void trace_free(void *trace)
{
    g_array_unref(((Trace *)trace)->values);
    g_free(trace);
}

static GArray *add_trace(GPtrArray *timeline, const char *name)
{
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){ name, g_array_new(FALSE, FALSE, sizeof(double)) };
    g_ptr_array_add(timeline, trace);
    return trace->values;
}

void telemetry_begin_timeline(Telemetry *telemetry)
{
    telemetry->timeline = g_ptr_array_new_with_free_func(trace_free);
}

GArray *telemetry_add_trace(Telemetry *telemetry, TraceKind kind)
{
    return add_trace(telemetry->timeline, trace_names[kind]);
}

GArray *telemetry_trace(const Telemetry *telemetry, TraceKind kind)
{
    if (!telemetry)
        return NULL;
    EACH(const Trace, trace, telemetry->timeline)
        if (text_is(trace->name, trace_names[kind]))
            return trace->values;
    return NULL;
}

static bool read_use(void *member, const json_t *value)
{
    GpuUse *use = member;
    for (*use = GPU_USE_UNUSED; *use != GPU_USE_UNKNOWN; --*use)
        if (text_is(json_string_value(value), use_names[*use]))
            return true;
    return json_is_absent(value);
}

static json_t *write_use(const void *member)
{
    GpuUse use = *(const GpuUse *)member;
    return use == GPU_USE_UNKNOWN ? NULL : json_string(use_names[use]);
}

static bool read_throttles(void *member, const json_t *value)
{
    Throttles *throttles = member;
    *throttles = (Throttles){ .known = json_is_array(value) };
    size_t i, understood = 0;
    json_t *name;
    json_array_foreach(value, i, name)
        for (Throttle reason = 0; reason < THROTTLE_COUNT; reason++)
            if (text_is(json_string_value(name), throttle_names[reason])) {
                throttles->seen[reason] = true;
                understood++;
            }
    return throttles->known ? understood == json_array_size(value) : json_is_absent(value);
}

static json_t *write_throttles(const void *member)
{
    const Throttles *throttles = member;
    if (!throttles->known)
        return NULL;
    json_t *names = json_array();
    for (Throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        if (throttles->seen[reason])
            json_array_append_new(names, json_string(throttle_names[reason]));
    return names;
}

/* GPUs that could not be read are null in JSON, and an empty array here. */
static bool read_gpus(void *member, const json_t *value)
{
    GPtrArray **gpus = member;
    *gpus = value ? g_ptr_array_new_with_free_func(gpu_free) : NULL;
    size_t i;
    json_t *item;
    json_array_foreach(value, i, item)
        add_gpu(*gpus, item);
    return json_is_absent(value) || json_array_size(value);
}

static json_t *write_gpus(const void *member)
{
    const GPtrArray *gpus = *(GPtrArray *const *)member;
    if (!array_length(gpus))
        return gpus ? json_null() : NULL;
    json_t *array = json_array();
    EACH(const GpuTelemetry, gpu, gpus)
        json_array_append_new(array, json_struct_write(gpu_keys, gpu, gpu->rest));
    return array;
}

static bool read_timeline(void *member, const json_t *value)
{
    GPtrArray **timeline = member;
    *timeline = json_is_object(value) ? g_ptr_array_new_with_free_func(trace_free) : NULL;
    bool whole = *timeline || !value;
    const char *name;
    json_t *points;
    json_object_foreach((json_t *)value, name, points) {
        GArray *values =
            g_array_set_size(add_trace(*timeline, g_intern_string(name)), json_array_size(points));
        whole &= json_is_array(points);
        for (guint i = 0; i < values->len; i++)
            whole &= json_as_double.read(&g_array_index(values, double, i), json_array_get(points, i));
    }
    return whole;
}

static json_t *write_timeline(const void *member)
{
    const GPtrArray *timeline = *(GPtrArray *const *)member;
    json_t *object = timeline ? json_object() : NULL;
    EACH(const Trace, trace, timeline) {
        json_t *points = json_array();
        for (guint i = 0; i < trace->values->len; i++)
            json_array_append_new(points, json_as_double.write(&g_array_index(trace->values, double, i))
                                              ?: json_null());
        json_object_set_new(object, trace->name, points);
    }
    return object;
}

static bool read_telemetry(void *member, const json_t *value)
{
    Telemetry *telemetry = json_is_object(value) ? g_new(Telemetry, 1) : NULL;
    if (telemetry)
        telemetry->rest = json_struct_read(telemetry_keys, telemetry, value);
    *(Telemetry **)member = telemetry;
    return telemetry || json_is_absent(value);
}

static json_t *write_telemetry(const void *member)
{
    const Telemetry *telemetry = *(Telemetry *const *)member;
    return telemetry ? json_struct_write(telemetry_keys, telemetry, telemetry->rest) : NULL;
}

static const JsonType as_use = { read_use, write_use };
static const JsonType as_throttles = { read_throttles, write_throttles };
static const JsonType as_gpus = { read_gpus, write_gpus };
static const JsonType as_timeline = { read_timeline, write_timeline };
const JsonType json_as_telemetry = { read_telemetry, write_telemetry };
