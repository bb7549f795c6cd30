/* patterns: does every cell of a GPU's free memory keep what is written to it? (docs/patterns.md) */
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/patterns/region.h"

#include <math.h>

#define LEAST_COVERAGE 0.9
#define LARGEST_REGION (1024 * MIB)
enum { PAGE = 4096, FEWEST_REGIONS = 16, HALVINGS = 4, SWEEPS_PER_PASS = 9, DOWNWARDS_FROM = 5 };

typedef struct {
    const char *size;
    double duration;
} Options;

static const Option option_table[] = {
    { "size", 0, OPTION_TEXT, offsetof(Options, size), "BYTES",
      "Test this much memory, such as 8Gi (default: at least 90% of the free memory)" },
    { "duration", 0, OPTION_DURATION, offsetof(Options, duration), "TIME",
      "Keep testing for this long; at least one whole pass is always made", "3s" },
    { 0 },
};

/* In bytes, or 0 if --size was not given. */
static double size_asked(const Options *options)
{
    double size;
    return options->size && quantity_parse(options->size, &size, NULL) ? size : 0;
}

static bool validate(const void *values, Error **err)
{
    return size_is_valid(((const Options *)values)->size, err);
}

static bool check(const void *values, const Trial *trial, Error **err)
{
    const Options *options = values;
    DeviceInfo device;
    if (!device_find(trial, &device, err))
        return false;
    if (device.kind == DEVICE_CPU) {
        error_set(err, "patterns tests the memory of a GPU, and cpu is not one");
        return error_hint(err, "give --device cuda or opencl; for the host's memory use 'memory --size'");
    }
    if (!options->size && text_is(device.type, "cpu")) {
        error_set(err, "the memory of %s is the host's, and filling it would starve the host", device.id);
        return error_hint(err, "say how much to test with --size");
    }
    if (size_asked(options) > (double)device.memory) {
        error_set(err, "%s has %s, which is less than --size %s", device.id,
                  bytes_rounded((double)device.memory).text, options->size);
        return error_hint(err, "choose a smaller --size, or leave it out");
    }
    return true;
}

/* The memory under test. */
typedef struct {
    Sweeper sweeper;
    GArray *regions;
    size_t free, taken;
} TestedMemory;

static Region *region_at(const TestedMemory *memory, guint index)
{
    return &g_array_index(memory->regions, Region, index);
}

/* Takes what it can of WANTED bytes, in smaller pieces once a large one is refused. Fails below NEEDED. */
static bool take_memory(TestedMemory *memory, size_t wanted, size_t needed, Error **err)
{
    const DeviceInfo *info = device_info(memory->sweeper.device);
    size_t piece = MIN(MIN(LARGEST_REGION, info->largest_buffer), wanted / FEWEST_REGIONS);
    for (int refusals = 0; refusals <= HALVINGS;) {
        size_t size = MIN(piece >> refusals, wanted - memory->taken) / PAGE * PAGE;
        if (size == 0)
            break;
        g_autoptr(Error) cause = NULL;
        Region region;
        if (region_init(&region, &memory->sweeper, memory->taken, size, &cause)) {
            g_array_append_val(memory->regions, region);
            memory->taken += size;
        } else if (cause->cause == CAUSE_SETUP) {
            refusals++;
        } else {
            return error_copy(err, cause);
        }
    }
    if (memory->taken >= MAX(needed, PAGE))
        return true;
    error_set(err, "only %s of the %s that are free could be allocated, and the test needs %s",
              bytes_rounded((double)memory->taken).text, bytes_rounded((double)memory->free).text,
              bytes_rounded((double)MAX(needed, PAGE)).text);
    error_cause(err, CAUSE_SETUP);
    return error_hint(err, "stop whatever else is using the device's memory, or test less with --size");
}

static bool allocate_memory(TestedMemory *memory, Device *device, double asked, Error **err)
{
    if (!sweeper_init(&memory->sweeper, device, err) || !device_free_memory(device, &memory->free, err))
        return false;
    size_t exactly = (size_t)asked / PAGE * PAGE;
    /* The driver needs a little memory for itself. OpenCL is left more, since it does not say how much the
     * driver has taken, and may spill into the host's memory rather than refuse. */
    double share = device_info(device)->kind == DEVICE_CUDA ? 0.98 : 0.92, free = (double)memory->free;
    return exactly ? take_memory(memory, exactly, exactly, err)
                   : take_memory(memory, (size_t)(share * free), (size_t)ceil(LEAST_COVERAGE * free), err);
}

/* What sweep number INDEX leaves behind. Each pattern is followed by its inverse, so that every bit is seen
 * at both values. The uniform one is inverted twice upwards and twice downwards, as moving inversions. */
static Contents contents_of(long index, uint64_t seed)
{
    static const uint64_t backgrounds[] = { 0,
                                            0x5555555555555555,
                                            0x3333333333333333,
                                            0x0f0f0f0f0f0f0f0f,
                                            0x00ff00ff00ff00ff,
                                            0x0000ffff0000ffff,
                                            0x00000000ffffffff };
    uint64_t pass = (uint64_t)(index / SWEEPS_PER_PASS), step = (uint64_t)(index % SWEEPS_PER_PASS);
    uint64_t kind = step < 2 ? CELLS_ADDRESSED : step < SWEEPS_PER_PASS - 2 ? CELLS_ALIKE : CELLS_RANDOM;
    uint64_t background = kind == CELLS_ALIKE ? backgrounds[pass % G_N_ELEMENTS(backgrounds)] : 0;
    return (Contents){ kind, seed + pass, step % 2 ? ~background : background };
}

/* Every region is written before any is read again, which exposes two addresses that share a cell. */
static bool sweep_all(const TestedMemory *memory, Contents next, bool downwards, double *seconds, Error **err)
{
    Device *device = memory->sweeper.device;
    guint count = memory->regions->len;
    if (!device_timer_start(device, err))
        return false;
    for (guint i = 0; i < count; i++)
        if (!region_sweep(region_at(memory, downwards ? count - 1 - i : i), next, downwards, err))
            return false;
    return device_timer_stop(device, seconds, err) &&
           (sweeper_verify(&memory->sweeper, err) ||
            error_hint(err, "suspect the memory: look at its ECC counters and its remapped rows"));
}

static bool test_memory(const TestedMemory *memory, double duration, Trial *trial, Error **err)
{
    Region *last = region_at(memory, memory->regions->len - 1);
    uint64_t seed = (uint64_t)g_random_int() << 32;
    double start = clock_now(), busy = 0, seconds;
    long sweeps = 0;
    if (!region_prove(last, err))
        return false;
    /* What a pass wrote last is checked by the first sweep of the next. */
    for (; sweeps <= SWEEPS_PER_PASS || clock_now() - start < duration; sweeps++) {
        if (!sweep_all(memory, contents_of(sweeps, seed), sweeps % SWEEPS_PER_PASS >= DOWNWARDS_FROM,
                       &seconds, err))
            return false;
        busy += seconds;
    }
    if (!region_prove(last, err))
        return false;
    long passes = (sweeps - 1) / SWEEPS_PER_PASS;
    double rate = 2e-9 * (double)memory->taken * (double)sweeps / busy;
    json_auto_t *found = json_pack("{sI so}", "passes", (json_int_t)passes, "rate", json_figure(rate));
    json_object_update(trial->report, found);
    g_string_append_printf(trial->text, "verified: %ld pass%s, at %s GB/s\n", passes, passes == 1 ? "" : "es",
                           number_rounded(rate, 3).text);
    return true;
}

static void describe(const TestedMemory *memory, const DeviceInfo *info, Trial *trial)
{
    json_auto_t *run_info = json_pack("{sI sI si}", "tested_bytes", (json_int_t)memory->taken, "free_bytes",
                                      (json_int_t)memory->free, "buffers", (int)memory->regions->len);
    json_object_update(trial->run_info, run_info);
    g_string_append_printf(trial->text, "memory: testing %s in %u buffers; %s of %s were free\n",
                           bytes_rounded((double)memory->taken).text, memory->regions->len,
                           bytes_rounded((double)memory->free).text,
                           bytes_rounded((double)info->memory).text);
}

static bool run(const void *values, Trial *trial, Error **err)
{
    const Options *options = values;
    g_autoptr(Device) device = device_open(trial, err);
    if (!device)
        return false;
    const DeviceInfo *info = device_info(device);
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(Region));
    TestedMemory memory = { .regions = regions };
    if (!allocate_memory(&memory, device, size_asked(options), err))
        return error_prefix(err, "%s", info->id);
    describe(&memory, info, trial);
    if (!test_memory(&memory, options->duration, trial, err))
        return error_prefix(err, "%s (%s)", info->id, device_identity(info));
    trial_score(trial, "coverage", 100 * (double)memory.taken / (double)memory.free, "%");
    return true;
}

const Builtin builtin_patterns = {
    .usage = { .name = "patterns",
               .summary = "Write patterns over a GPU's free memory, and verify every cell",
               .about = "The score is the share of the free memory that was tested.",
               .options = option_table,
               .examples = "seatrial-workload patterns --device cuda\n"
                           "seatrial-workload patterns --device cuda:1 --duration 10m\n"
                           "seatrial-workload patterns --device opencl --size 1Gi\n" },
    .options_size = sizeof(Options),
    .validate = validate,
    .check = check,
    .run = run,
};
