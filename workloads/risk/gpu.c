/* Prices on an OpenCL or CUDA device, with the kernels of risk.kernel: as many scenarios at once as its
 * memory holds, forwards in slices of steps and then backwards a step at a time. */
#include "base/os/clock.h"
#include "workloads/risk/batch.h"
#include "workloads/risk/pricer.h"

enum { GROUP = 128, LONGEST_SLICE = 16, STEPS_QUEUED = 512 };

typedef enum { DRAW_ONE, DRAW_SLICE, EVOLVE, FOLLOW, RECORD, EXERCISE, FIT, KERNELS } KernelId;
static const char *const kernel_names[KERNELS] = { "draw_one", "draw_slice", "evolve", "follow",
                                                   "record",   "exercise",   "fit" };

/* clang-format off */
typedef enum {
    VARIANCES, TRACKS, WEIGHTS, LEGS, TERMS, /* a batch */
    Z, E, VS, LOGS, MOVES,                   /* a slice */
    XS, GS, WS,                              /* every step */
    PEAKS, VALUES, TILES, FITS, TOTALS,
    BUFFERS
} BufferId;
/* clang-format on */

typedef struct {
    Pricer pricer;
    Device *device;
    double memory;
    DeviceKernel *kernels[KERNELS];
    DeviceBuffer *buffers[BUFFERS];
    size_t sizes[BUFFERS];
    RiskSize size; /* that the buffers were made for */
} Gpu;

#define BUFFER(id) ARG_BUFFER(gpu->buffers[id])

/* Memory */

double pricer_device_buffer(RiskSize size)
{
    return sizeof(double) * (double)size.paths * (double)MAX(size.steps, batch_most_tracks(size, 1));
}

/* The most that one step of a slice takes. */
static double slot_need(RiskSize size, int scenarios)
{
    double rows = 4.0 * (double)size.assets + batch_most_variances(size, scenarios) +
                  batch_most_tracks(size, scenarios);
    return sizeof(double) * (double)size.paths * rows;
}

static double need(RiskSize size, int scenarios, int slice)
{
    double history = sizeof(double) * (double)size.paths * (3.0 * (double)size.steps + 3);
    return 1e6 + sizeof(double) * (double)batch_most_weights(size, scenarios) + scenarios * history +
           slice * slot_need(size, scenarios);
}

double pricer_device_need(RiskSize size)
{
    return need(size, 1, 1);
}

static bool holds(const Gpu *gpu, RiskSize size, int scenarios, int slice)
{
    double largest = (double)device_info(gpu->device)->largest_buffer,
           row = sizeof(double) * (double)size.paths;
    return need(size, scenarios, slice) <= gpu->memory && row * (double)size.steps * scenarios <= largest &&
           row * batch_most_tracks(size, scenarios) * slice <= largest;
}

static void release_buffers(Gpu *gpu)
{
    for (int id = 0; id < BUFFERS; id++) {
        buffer_release(g_steal_pointer(&gpu->buffers[id]));
        gpu->sizes[id] = 0;
    }
}

/* Makes every buffer large enough for BATCH, and copies the batch in. */
static bool load(Gpu *gpu, const Batch *batch, Shape shape, Error **err)
{
    size_t row = shape.paths * sizeof(double), slice = shape.slice * row, scenarios = shape.scenarios;
    const struct {
        size_t size;
        const void *content;
    } wanted[BUFFERS] = {
        [VARIANCES] = { shape.variances * sizeof(Variance), batch->variances },
        [TRACKS] = { shape.tracks * sizeof(Track), batch->tracks },
        [WEIGHTS] = { batch->n_weights * sizeof(double), batch->weights },
        [LEGS] = { scenarios * shape.assets * sizeof(Leg), batch->legs },
        [TERMS] = { scenarios * sizeof(Terms), batch->terms },
        [Z] = { shape.assets * slice },
        [E] = { shape.assets * slice },
        [VS] = { shape.variances * slice },
        [LOGS] = { shape.tracks * slice },
        [MOVES] = { 2 * slice * shape.assets },
        [XS] = { scenarios * shape.steps * row },
        [GS] = { scenarios * shape.steps * row },
        [WS] = { scenarios * shape.steps * row },
        [PEAKS] = { scenarios * row },
        [VALUES] = { scenarios * row },
        [TILES] = { scenarios * (shape.paths / TILE_PATHS + 1) * TILE_SUMS * sizeof(double) },
        [FITS] = { scenarios * BASIS * sizeof(double) },
        [TOTALS] = { scenarios * sizeof(Totals) },
    };
    for (int id = 0; id < BUFFERS; id++) {
        if (wanted[id].size > gpu->sizes[id]) {
            buffer_release(gpu->buffers[id]);
            gpu->buffers[id] = buffer_new(gpu->device, wanted[id].size, NULL, err);
            gpu->sizes[id] = gpu->buffers[id] ? wanted[id].size : 0;
        }
        if (!gpu->buffers[id] || (wanted[id].content && !buffer_write(gpu->buffers[id], 0, wanted[id].content,
                                                                      wanted[id].size, err)))
            return false;
    }
    return true;
}

/* Work */

/* One thread for each path of each of ROWS. */
static bool launch(Gpu *gpu, KernelId id, Shape shape, int rows, const KernelArgument *arguments, Error **err)
{
    return kernel_launch(gpu->kernels[id], (shape.paths + GROUP - 1) / GROUP * GROUP * rows, GROUP, arguments,
                         err);
}

static bool simulate_slice(Gpu *gpu, Shape shape, int first, Error **err)
{
    int count = MIN(shape.slice, shape.steps - first);
#define SLICE(...) ARGUMENTS(ARG_STRUCT(shape), ARG(int, first), ARG(int, count), __VA_ARGS__)
    return launch(gpu, DRAW_SLICE, shape, count * shape.assets, SLICE(BUFFER(Z), BUFFER(E)), err) &&
           launch(gpu, EVOLVE, shape, shape.variances,
                  SLICE(BUFFER(VARIANCES), BUFFER(TRACKS), BUFFER(WEIGHTS), BUFFER(Z), BUFFER(E), BUFFER(VS),
                        BUFFER(LOGS), BUFFER(MOVES)),
                  err) &&
           launch(gpu, FOLLOW, shape, shape.tracks - shape.variances,
                  SLICE(BUFFER(TRACKS), BUFFER(WEIGHTS), BUFFER(E), BUFFER(MOVES), BUFFER(LOGS)), err) &&
           launch(gpu, RECORD, shape, shape.scenarios,
                  SLICE(BUFFER(LEGS), BUFFER(TERMS), BUFFER(VS), BUFFER(LOGS), BUFFER(PEAKS), BUFFER(XS),
                        BUFFER(GS), BUFFER(WS)),
                  err);
}

static bool exercise_step(Gpu *gpu, Shape shape, int step, Error **err)
{
    size_t tiles = (shape.paths + TILE_PATHS - 1) / TILE_PATHS * shape.scenarios;
    return kernel_launch(gpu->kernels[EXERCISE], tiles * TILE_THREADS, TILE_THREADS,
                         ARGUMENTS(ARG_STRUCT(shape), ARG(int, step), BUFFER(TERMS), BUFFER(XS), BUFFER(GS),
                                   BUFFER(WS), BUFFER(FITS), BUFFER(VALUES), BUFFER(TILES)),
                         err) &&
           kernel_launch(
               gpu->kernels[FIT], (size_t)shape.scenarios * FIT_THREADS, FIT_THREADS,
               ARGUMENTS(ARG_STRUCT(shape), ARG(int, step), BUFFER(TILES), BUFFER(FITS), BUFFER(TOTALS)),
               err);
}

/* Keeps the driver's queue short. */
static bool pace(Gpu *gpu, int launched, Error **err)
{
    return launched % STEPS_QUEUED != STEPS_QUEUED - 1 || device_wait(gpu->device, err);
}

/* RETURNS may be NULL. */
static bool price_batch(Gpu *gpu, const Batch *batch, int slice, Valuation *values, double *returns,
                        Error **err)
{
    RiskSize size = batch->problem->size;
    Shape shape = { size.seed,  size.paths,         batch->gain,        batch->pull,     size.assets,
                    size.steps, batch->n_scenarios, batch->n_variances, batch->n_tracks, slice };
    if (!load(gpu, batch, shape, err))
        return false;
    for (int first = 0; first < shape.steps; first += slice)
        if (!simulate_slice(gpu, shape, first, err) || !pace(gpu, first / slice, err))
            return false;
    for (int step = shape.steps - 1; step >= 0; step--)
        if (!exercise_step(gpu, shape, step, err) || !pace(gpu, step, err))
            return false;
    Totals totals[BATCH_MOST];
    if (!buffer_read(gpu->buffers[TOTALS], 0, totals, shape.scenarios * sizeof *totals, err))
        return false;
    for (int s = 0; s < shape.scenarios; s++)
        values[s] = batch_valuation(batch, totals[s]);
    size_t row = size.paths * sizeof(double), last_slot = (size.steps - 1) % slice;
    return !returns ||
           buffer_read(gpu->buffers[LOGS], last_slot * shape.tracks * row, returns, size.assets * row, err);
}

static bool price(Pricer *pricer, const RiskProblem *problem, double deadline, Prices *prices, Error **err)
{
    Gpu *gpu = (Gpu *)pricer;
    RiskSize size = problem->size;
    if (memcmp(&size, &gpu->size, sizeof size) != 0)
        release_buffers(gpu);
    gpu->size = size;

    int width = MIN(problem->n_scenarios, BATCH_MOST), slice = MIN(size.steps, LONGEST_SLICE);
    while (width > 1 && !holds(gpu, size, width, MIN(slice, 4)))
        width--;
    while (slice > 1 && !holds(gpu, size, width, slice))
        slice--;
    for (size_t done = 0; done < problem->n_scenarios && !prices->late; prices->passes++) {
        g_autoptr(Batch) batch =
            batch_new(problem, done, batch_length(problem->n_scenarios - done, width), err);
        if (!batch ||
            !price_batch(gpu, batch, slice, prices->values + done, done ? NULL : prices->returns, err))
            return false;
        done += batch->n_scenarios;
        prices->late = clock_now() > deadline;
    }
    return true;
}

static bool draw(Pricer *pricer, Draw *one, Error **err)
{
    Gpu *gpu = (Gpu *)pricer;
    DeviceBuffer *buffer = buffer_new(gpu->device, sizeof *one, one, err);
    bool drawn = buffer && kernel_launch(gpu->kernels[DRAW_ONE], 1, 1, ARGUMENTS(ARG_BUFFER(buffer)), err) &&
                 buffer_read(buffer, 0, one, sizeof *one, err);
    buffer_release(buffer);
    return drawn;
}

static bool wipe(Pricer *pricer, Error **err)
{
    Gpu *gpu = (Gpu *)pricer;
    for (int id = 0; id < BUFFERS; id++)
        if (gpu->buffers[id] && !buffer_fill(gpu->buffers[id], 0xff, err))
            return false;
    return device_wait(gpu->device, err);
}

static void release(Pricer *pricer)
{
    release_buffers((Gpu *)pricer);
    g_free(pricer);
}

Pricer *pricer_new_device(Device *device, double memory, Error **err)
{
    g_autofree Gpu *gpu = g_new(Gpu, 1);
    *gpu = (Gpu){ { draw, price, release, wipe }, device, memory };
    for (int id = 0; id < KERNELS; id++) {
        gpu->kernels[id] = device_kernel(device, "risk", kernel_names[id], err);
        if (!gpu->kernels[id])
            return NULL;
    }
    return (Pricer *)g_steal_pointer(&gpu);
}
