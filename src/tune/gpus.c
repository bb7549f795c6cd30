#include "base/os/clock.h"
#include "base/pool.h"
#include "base/text.h"
#include "gpu/nvidia/sampler.h"
#include "tune/record.h"

#include <math.h>

enum { SETTLE_S = 2, CLOCK_STEP_MHZ = 15 /* a GPU rounds a clock to a step of at most this */ };

typedef struct {
    const char *name;
    GpuValue now, most, application;
    bool (*lock)(NvmlGpu *gpu, unsigned mhz, Error **err);
} Clock;

static const Clock graphics = { "gpu_clock", GPU_CLOCK, GPU_CLOCK_MAX, GPU_APPLICATION_CLOCK,
                                nvml_lock_clock };
static const Clock memory = { "gpu_memory_clock", GPU_MEMORY_CLOCK, GPU_MEMORY_CLOCK_MAX,
                              GPU_APPLICATION_MEMORY_CLOCK, nvml_lock_memory_clock };

typedef struct {
    Tuner *tuner;
    NvmlGpu *gpu;
    json_t *settings;
} Work;

static bool verify(NvmlGpu *gpu, const char *setting, GpuValue value, double wanted, double slack,
                   Error **err)
{
    double found;
    for (double deadline = clock_now() + SETTLE_S; !(fabs((found = nvml_read(gpu, value)) - wanted) <= slack);
         g_usleep(50000))
        if (clock_now() > deadline) {
            error_set(err, "%s did not take effect on GPU %d (%s): it reads %g, not %g", setting, gpu->index,
                      gpu->name, found, wanted);
            return error_hint(err,
                              "choose a value that `nvidia-smi -q -d SUPPORTED_CLOCKS,POWER` allows, and "
                              "stop whatever else manages this GPU");
        }
    return true;
}

static json_t *change_of(const Work *work, const char *setting, double before)
{
    return json_pack("{ss so so}", "setting", setting, "gpu", json_text(work->gpu->uuid), "before",
                     json_figure(before));
}

static bool in_force(const Work *work, const char *setting, json_t *value, const char *how)
{
    json_array_append_new(work->settings,
                          json_pack("{ss so si so ss*}", "setting", setting, "value", value, "gpu",
                                    work->gpu->index, "uuid", json_text(work->gpu->uuid), "how", how));
    return true;
}

static bool lacks(const NvmlGpu *gpu, const char *setting, Error **err)
{
    error_set(err, "GPU %d (%s) %s %s", gpu->index, gpu->name,
              gpu->fault ? "cannot be asked for its" : "does not report its", setting);
    return gpu->fault ? error_hint(err, "it %s: reboot the machine", gpu->fault)
                      : error_hint(err, "remove tune.%s", setting);
}

static bool put_persistence(NvmlGpu *gpu, double on, Error **err)
{
    return nvml_read(gpu, GPU_PERSISTENCE) == on || (nvml_set_persistence(gpu, on != 0, err) &&
                                                     verify(gpu, "persistence", GPU_PERSISTENCE, on, 0, err));
}

static bool put_power_limit(NvmlGpu *gpu, double watts, Error **err)
{
    return nvml_read(gpu, GPU_POWER_LIMIT) == watts ||
           (nvml_set_power_limit(gpu, watts, err) &&
            verify(gpu, "power_limit", GPU_POWER_LIMIT, watts, 1, err));
}

static bool put_application_clocks(NvmlGpu *gpu, double memory_mhz, double mhz, Error **err)
{
    if (nvml_read(gpu, memory.application) == memory_mhz && nvml_read(gpu, graphics.application) == mhz)
        return true;
    bool usual = memory_mhz == nvml_read(gpu, GPU_APPLICATION_MEMORY_CLOCK_DEFAULT) &&
                 mhz == nvml_read(gpu, GPU_APPLICATION_CLOCK_DEFAULT);
    return nvml_set_application_clocks(gpu, usual ? 0 : (unsigned)memory_mhz, usual ? 0 : (unsigned)mhz,
                                       err) &&
           verify(gpu, graphics.name, graphics.application, mhz, CLOCK_STEP_MHZ, err) &&
           verify(gpu, memory.name, memory.application, memory_mhz, CLOCK_STEP_MHZ, err);
}

static bool tune_persistence(const Work *work, Error **err)
{
    double before = nvml_read(work->gpu, GPU_PERSISTENCE);
    if (isnan(before))
        return lacks(work->gpu, "persistence", err);
    return (before || tuner_note(work->tuner, change_of(work, "persistence", before), err)) &&
           put_persistence(work->gpu, 1, err) && in_force(work, "persistence", json_true(), NULL);
}

static bool tune_power_limit(const Work *work, long asked, Error **err)
{
    NvmlGpu *gpu = work->gpu;
    double before = nvml_read(gpu, GPU_POWER_LIMIT), least = nvml_read(gpu, GPU_POWER_LIMIT_MIN),
           most = nvml_read(gpu, GPU_POWER_LIMIT_MAX), watts = asked < 0 ? most : (double)asked;
    if (isnan(before + watts))
        return lacks(gpu, "power_limit", err);
    if (watts < least || watts > most) {
        error_set(err, "GPU %d (%s) takes a power limit of %g to %g W, not %g", gpu->index, gpu->name, least,
                  most, watts);
        return error_hint(err, "change tune.power_limit");
    }
    /* The board's controller may enforce a lower one. */
    return (before == watts || tuner_note(work->tuner, change_of(work, "power_limit", before), err)) &&
           put_power_limit(gpu, watts, err) &&
           (isnan(nvml_read(gpu, GPU_POWER_LIMIT_ENFORCED)) ||
            verify(gpu, "power_limit", GPU_POWER_LIMIT_ENFORCED, watts, 1, err)) &&
           in_force(work, "power_limit", json_figure(watts), NULL);
}

static bool tune_application_clock(const Work *work, const Clock *clock, double mhz, Error **err)
{
    double before = nvml_read(work->gpu, graphics.application),
           before_memory = nvml_read(work->gpu, memory.application);
    json_t *change = change_of(work, "application_clocks", before);
    json_object_set_new(change, "before_memory", json_figure(before_memory));
    return tuner_note(work->tuner, change, err) &&
           put_application_clocks(work->gpu, clock == &memory ? mhz : before_memory,
                                  clock == &memory ? before : mhz, err) &&
           in_force(work, clock->name, json_figure(mhz), "application");
}

/* No call reads a lock back, so the clock itself has to show it. An idle GPU may stay below its lock, and is
 * then judged by tune_held_under_load alone. */
static bool verify_lock(NvmlGpu *gpu, const Clock *clock, double mhz, Error **err)
{
    double reasons = nvml_read(gpu, GPU_CLOCK_REASONS);
    bool dozes = reasons > 0 && (guint64)reasons & REASON_IDLE && nvml_read(gpu, clock->now) < mhz;
    return dozes || verify(gpu, clock->name, clock->now, mhz, CLOCK_STEP_MHZ, err);
}

static bool tune_clock(const Work *work, const Clock *clock, long asked, Error **err)
{
    NvmlGpu *gpu = work->gpu;
    double most = nvml_read(gpu, clock->most), mhz = asked < 0 ? most : (double)asked;
    if (isnan(mhz))
        return lacks(gpu, clock->name, err);
    if (mhz > most) {
        error_set(err, "the highest %s of GPU %d (%s) is %g MHz, not %g", clock->name, gpu->index, gpu->name,
                  most, mhz);
        return error_hint(err, "lower tune.%s, or write max", clock->name);
    }
    /* Until the driver has agreed, this may be a card on which there is no lock to reset. */
    json_t *change = change_of(work, clock->name, 0), *changes = work->tuner->changes;
    json_object_set_new(change, "unsure", json_true());
    if (!tuner_note(work->tuner, change, err))
        return false;
    bool older_way = !isnan(nvml_read(gpu, graphics.application) + nvml_read(gpu, memory.application));
    if (clock->lock(gpu, (unsigned)mhz, older_way ? NULL : err)) {
        json_object_del(change, "unsure");
        return tuner_save(work->tuner, err) && verify_lock(gpu, clock, mhz, err) &&
               in_force(work, clock->name, json_figure(mhz), "locked");
    }
    json_array_remove(changes, json_array_size(changes) - 1);
    tuner_save(work->tuner, NULL);
    return older_way && tune_application_clock(work, clock, mhz, err);
}

static GPtrArray *choose(Tuner *tuner, const char *ids, Error **err)
{
    if (!tuner->nvml)
        tuner->nvml = nvml_open(NULL, err);
    return tuner->nvml ? nvml_choose(tuner->nvml, ids, err) : NULL;
}

/* On a shared machine, the GPUs that we were not given are someone else's. */
bool tune_gpus(Tuner *tuner, const Tune *tune, json_t *settings, Error **err)
{
    g_autoptr(GPtrArray) gpus = choose(tuner, g_getenv("CUDA_VISIBLE_DEVICES"), err);
    EACH(NvmlGpu, gpu, gpus) {
        Work work = { tuner, gpu, settings };
        if (!*gpu->uuid) {
            error_set(err, "GPU %d %s", gpu->index, gpu->fault ? gpu->fault : "has no UUID to put on record");
            return error_hint(err, "`seatrial check` shows more");
        }
        if ((tune->persistence && !tune_persistence(&work, err)) ||
            (tune->power_limit && !tune_power_limit(&work, tune->power_limit, err)) ||
            (tune->gpu_memory_clock && !tune_clock(&work, &memory, tune->gpu_memory_clock, err)) ||
            (tune->gpu_clock && !tune_clock(&work, &graphics, tune->gpu_clock, err)))
            return false;
    }
    return gpus != NULL;
}

bool tune_undo_gpu(Tuner *tuner, const json_t *change, Error **err)
{
    g_autoptr(GPtrArray) found = choose(tuner, json_text_at(change, "gpu"), err);
    if (!found)
        return false;
    NvmlGpu *gpu = found->pdata[0];
    const char *setting = json_text_at(change, "setting");
    double before = json_figure_at(change, "before");
    bool unsure = json_is_true(json_at(change, "unsure"));
    if (text_is(setting, "persistence"))
        return put_persistence(gpu, before, err);
    if (text_is(setting, "power_limit"))
        return put_power_limit(gpu, before, err);
    if (text_is(setting, "application_clocks") && json_is_number(json_at(change, "before_memory")))
        return put_application_clocks(gpu, json_figure_at(change, "before_memory"), before, err);
    if (text_is(setting, graphics.name) || text_is(setting, memory.name))
        return (text_is(setting, memory.name) ? &memory : &graphics)->lock(gpu, 0, unsure ? NULL : err) ||
               unsure;
    return error_set(err, "a change on record is of no known kind");
}

/* Power and heat may hold a GPU below its lock, which the attempt's flags then say. Nothing lets it rise
 * above. */
bool tune_held_under_load(const json_t *settings, const Telemetry *telemetry, Error **err)
{
    if (!telemetry)
        return true;
    size_t i;
    json_t *setting;
    json_array_foreach(settings, i, setting) {
        if (!text_is(json_text_at(setting, "setting"), graphics.name) ||
            !text_is(json_text_at(setting, "how"), "locked"))
            continue;
        EACH(const GpuTelemetry, gpu, telemetry->gpus) {
            double locked = json_figure_at(setting, "value"), most = gpu->mhz_most;
            bool unhindered = gpu->utilisation > 0.5 && gpu->throttle_reasons.known;
            for (Throttle reason = 0; reason < THROTTLE_COUNT; reason++)
                unhindered &= !gpu->throttle_reasons.seen[reason];
            if (text_is(gpu->uuid, json_text_at(setting, "uuid")) &&
                (most > locked + CLOCK_STEP_MHZ || (unhindered && most < locked - CLOCK_STEP_MHZ))) {
                error_set(err, "GPU %g ran at %g MHz, though its clock was locked at %g",
                          json_figure_at(setting, "gpu"), most, locked);
                return error_hint(
                    err, "stop whatever else manages its clocks, or choose a clock that it can reach");
            }
        }
    }
    return true;
}
