#include "tune/gpus.h"

#include "base/os/clock.h"
#include "base/pool.h"
#include "base/text.h"
#include "gpu/nvidia/sampler.h"

#include <math.h>

enum { SETTLE_S = 2 }; /* A setting has this long to show when it is read back. */

typedef struct {
    const char *name;
    GpuValue now, most, application;
    bool (*lock)(NvmlGpu *gpu, unsigned mhz, Error **err);
} Clock;

static const Clock graphics = { SETTING_GPU_CLOCK, GPU_CLOCK, GPU_CLOCK_MAX, GPU_APPLICATION_CLOCK,
                                nvml_lock_clock };
static const Clock memory = { "gpu_memory_clock", GPU_MEMORY_CLOCK, GPU_MEMORY_CLOCK_MAX,
                              GPU_APPLICATION_MEMORY_CLOCK, nvml_lock_memory_clock };

/* The GPU that is being tuned, and the lists of what is done to it. */
typedef struct {
    NvmlGpu *gpu;
    TuneChanges *changes;
    GPtrArray *settings;
} GpuTuning;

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

static TuneChange *add_change(const GpuTuning *tuning, const char *setting, double before)
{
    TuneChange *change = tune_changes_add(tuning->changes, setting);
    change->gpu = g_intern_string(tuning->gpu->uuid);
    change->before.number = before;
    return change;
}

static bool save_change(const GpuTuning *tuning, const char *setting, double before, Error **err)
{
    add_change(tuning, setting, before);
    return tune_changes_save(tuning->changes, err);
}

/* Lists a setting as made. Returns true, so that it can end a chain of steps. */
static bool in_force(const GpuTuning *tuning, const char *name, TuneValue value, const char *how)
{
    TuneSetting *setting = tune_settings_add(tuning->settings, name);
    setting->value = value;
    setting->gpu = tuning->gpu->index;
    setting->uuid = g_intern_string(tuning->gpu->uuid);
    setting->how = how;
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

static bool tune_persistence(const GpuTuning *tuning, Error **err)
{
    double before = nvml_read(tuning->gpu, GPU_PERSISTENCE);
    if (isnan(before))
        return lacks(tuning->gpu, "persistence", err);
    return (before || save_change(tuning, "persistence", before, err)) &&
           put_persistence(tuning->gpu, 1, err) &&
           in_force(tuning, "persistence", (TuneValue){ NAN, .on = true }, NULL);
}

static bool tune_power_limit(const GpuTuning *tuning, long asked, Error **err)
{
    NvmlGpu *gpu = tuning->gpu;
    double before = nvml_read(gpu, GPU_POWER_LIMIT), least = nvml_read(gpu, GPU_POWER_LIMIT_MIN),
           most = nvml_read(gpu, GPU_POWER_LIMIT_MAX), watts = asked < 0 ? most : (double)asked;
    if (isnan(before + watts))
        return lacks(gpu, "power_limit", err);
    if (watts < least || watts > most) {
        error_set(err, "GPU %d (%s) takes a power limit of %g to %g W, not %g", gpu->index, gpu->name, least,
                  most, watts);
        return error_hint(err, "change tune.power_limit");
    }
    /* The enforced limit is checked too, since the board's controller may impose a lower one. */
    return (before == watts || save_change(tuning, "power_limit", before, err)) &&
           put_power_limit(gpu, watts, err) &&
           (isnan(nvml_read(gpu, GPU_POWER_LIMIT_ENFORCED)) ||
            verify(gpu, "power_limit", GPU_POWER_LIMIT_ENFORCED, watts, 1, err)) &&
           in_force(tuning, "power_limit", (TuneValue){ watts }, NULL);
}

static bool tune_application_clock(const GpuTuning *tuning, const Clock *clock, double mhz, Error **err)
{
    double before = nvml_read(tuning->gpu, graphics.application),
           before_memory = nvml_read(tuning->gpu, memory.application);
    add_change(tuning, "application_clocks", before)->before_memory = before_memory;
    return tune_changes_save(tuning->changes, err) &&
           put_application_clocks(tuning->gpu, clock == &memory ? mhz : before_memory,
                                  clock == &memory ? before : mhz, err) &&
           in_force(tuning, clock->name, (TuneValue){ mhz }, CLOCK_APPLICATION);
}

/* NVML cannot read a lock back, so the clock itself is checked. An idle GPU may stay below its lock, and is
 * then checked only under load, by model/safety.c. */
static bool verify_lock(NvmlGpu *gpu, const Clock *clock, double mhz, Error **err)
{
    double reasons = nvml_read(gpu, GPU_CLOCK_REASONS);
    bool idle_below = reasons > 0 && (guint64)reasons & REASON_IDLE && nvml_read(gpu, clock->now) < mhz;
    return idle_below || verify(gpu, clock->name, clock->now, mhz, CLOCK_STEP_MHZ, err);
}

static bool tune_clock(const GpuTuning *tuning, const Clock *clock, long asked, Error **err)
{
    NvmlGpu *gpu = tuning->gpu;
    double most = nvml_read(gpu, clock->most), mhz = asked < 0 ? most : (double)asked;
    if (isnan(mhz))
        return lacks(gpu, clock->name, err);
    if (mhz > most) {
        error_set(err, "the highest %s of GPU %d (%s) is %g MHz, not %g", clock->name, gpu->index, gpu->name,
                  most, mhz);
        return error_hint(err, "lower tune.%s, or write max", clock->name);
    }
    /* Until the driver has accepted the lock, this may be a card that has no lock to reset. */
    TuneChange *change = add_change(tuning, clock->name, 0);
    change->unsure = true;
    if (!tune_changes_save(tuning->changes, err))
        return false;
    bool older_way = !isnan(nvml_read(gpu, graphics.application) + nvml_read(gpu, memory.application));
    if (clock->lock(gpu, (unsigned)mhz, older_way ? NULL : err)) {
        change->unsure = false;
        return tune_changes_save(tuning->changes, err) && verify_lock(gpu, clock, mhz, err) &&
               in_force(tuning, clock->name, (TuneValue){ mhz }, CLOCK_LOCKED);
    }
    g_ptr_array_remove(tuning->changes->list, change);
    tune_changes_save(tuning->changes, NULL);
    return older_way && tune_application_clock(tuning, clock, mhz, err);
}

static GPtrArray *choose(Nvml **nvml, const char *ids, Error **err)
{
    if (!*nvml)
        *nvml = nvml_open(NULL, err);
    return *nvml ? nvml_choose(*nvml, ids, err) : NULL;
}

/* Tunes only the GPUs in CUDA_VISIBLE_DEVICES, since on a shared machine the others are someone else's. */
bool tune_gpus(Nvml **nvml, const Tune *tune, TuneChanges *changes, GPtrArray *settings, Error **err)
{
    g_autoptr(GPtrArray) gpus = choose(nvml, g_getenv("CUDA_VISIBLE_DEVICES"), err);
    EACH(NvmlGpu, gpu, gpus) {
        GpuTuning tuning = { gpu, changes, settings };
        if (!*gpu->uuid) {
            error_set(err, "GPU %d %s", gpu->index, gpu->fault ? gpu->fault : "has no UUID to put on record");
            return error_hint(err, "`seatrial check` shows more");
        }
        if ((tune->persistence && !tune_persistence(&tuning, err)) ||
            (tune->power_limit && !tune_power_limit(&tuning, tune->power_limit, err)) ||
            (tune->gpu_memory_clock && !tune_clock(&tuning, &memory, tune->gpu_memory_clock, err)) ||
            (tune->gpu_clock && !tune_clock(&tuning, &graphics, tune->gpu_clock, err)))
            return false;
    }
    return gpus != NULL;
}

bool tune_undo_gpu(Nvml **nvml, const TuneChange *change, Error **err)
{
    g_autoptr(GPtrArray) found = choose(nvml, change->gpu, err);
    if (!found)
        return false;
    NvmlGpu *gpu = found->pdata[0];
    const char *setting = change->setting;
    double before = change->before.number;
    bool unsure = change->unsure;
    if (text_is(setting, "persistence"))
        return put_persistence(gpu, before, err);
    if (text_is(setting, "power_limit"))
        return put_power_limit(gpu, before, err);
    if (text_is(setting, "application_clocks") && !isnan(change->before_memory))
        return put_application_clocks(gpu, change->before_memory, before, err);
    if (text_is(setting, graphics.name) || text_is(setting, memory.name))
        return (text_is(setting, memory.name) ? &memory : &graphics)->lock(gpu, 0, unsure ? NULL : err) ||
               unsure;
    return error_set(err, "a change on record is of no known kind");
}
