#include "gpu/driver.h"

#include <math.h>

GpuDriver *gpu_driver_new(Pool *pool, const GpuVendor *vendor)
{
    GpuDriver *driver = pool_alloc(pool, sizeof *driver);
    *driver = (GpuDriver){ vendor, .gpus = pool_array(pool), .pool = pool };
    return driver;
}

Gpu *gpu_driver_add(GpuDriver *driver)
{
    Gpu *gpu = pool_alloc(driver->pool, sizeof *gpu);
    gpu->index = (int)driver->gpus->len;
    for (int i = 0; i < GPU_VALUE_COUNT; i++)
        gpu->values[i] = NAN;
    g_ptr_array_add(driver->gpus, gpu);
    driver->attached = MAX(driver->attached, gpu->index + 1);
    return gpu;
}

GArray *gpu_driver_processes(GpuDriver *driver, Gpu *gpu)
{
    return gpu->processes = gpu->processes ?: pool_values(driver->pool, sizeof(GpuProcess));
}

void gpu_driver_break(GpuDriver *driver, Error *error)
{
    driver->broken = pool_keep(driver->pool, error, (GDestroyNotify)error_free);
}

static json_t *gpu_to_json(const Gpu *gpu)
{
    json_t *values = json_array(), *processes = gpu->processes ? json_array() : json_null();
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
        json_array_append_new(values, json_figure(gpu->values[value]));
    for (guint i = 0; gpu->processes && i < gpu->processes->len; i++) {
        const GpuProcess *process = &g_array_index(gpu->processes, GpuProcess, i);
        json_array_append_new(processes,
                              json_pack("{sIsoso}", "pid", (json_int_t)process->pid, "memory",
                                        json_figure(process->memory), "name", json_text(process->name)));
    }
    return json_pack("{sosososososo}", "name", json_text(gpu->name), "bus_id", json_text(gpu->bus_id), "uuid",
                     json_text(gpu->uuid), "fault", json_text(gpu->fault), "values", values, "processes",
                     processes);
}

json_t *gpu_driver_to_json(const GpuDriver *driver)
{
    if (driver->broken)
        return json_pack("{sbsoso}", "absent", driver->absent, "error", json_text(driver->broken->message),
                         "hint", json_text(driver->broken->hint));
    json_t *gpus = json_array();
    EACH(const Gpu, gpu, driver->gpus)
        json_array_append_new(gpus, gpu_to_json(gpu));
    return json_pack("{sososo}", "driver", json_text(driver->version), "cuda", json_text(driver->cuda),
                     "gpus", gpus);
}

static void read_gpu(GpuDriver *driver, const json_t *object)
{
    Gpu *gpu = gpu_driver_add(driver);
    gpu->name = json_text_at(object, "name");
    gpu->bus_id = json_text_at(object, "bus_id");
    gpu->uuid = json_text_at(object, "uuid");
    gpu->fault = json_text_at(object, "fault");
    for (GpuValue value = 0; value < GPU_VALUE_COUNT; value++)
        gpu->values[value] = json_figure_value(json_array_get(json_at(object, "values"), value));
    size_t i;
    json_t *item, *processes = json_at(object, "processes");
    if (json_is_array(processes))
        gpu_driver_processes(driver, gpu);
    json_array_foreach(processes, i, item) {
        GpuProcess process = { json_integer_value(json_at(item, "pid")), json_figure_at(item, "memory") };
        g_strlcpy(process.name, json_text_at(item, "name"), sizeof process.name);
        g_array_append_val(gpu->processes, process);
    }
}

void gpu_driver_read(GpuDriver *driver, const json_t *object)
{
    if (json_text_at(object, "error")) {
        Error *err = NULL;
        error_set(&err, "%s", json_text_at(object, "error"));
        err->hint = g_strdup(json_text_at(object, "hint"));
        gpu_driver_break(driver, err);
    }
    driver->absent = json_is_true(json_at(object, "absent"));
    driver->version = json_text_at(object, "driver");
    driver->cuda = json_text_at(object, "cuda");
    size_t i;
    json_t *gpu;
    json_array_foreach(json_at(object, "gpus"), i, gpu)
        read_gpu(driver, gpu);
}
