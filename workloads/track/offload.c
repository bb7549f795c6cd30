/* Runs track.kernel on an OpenCL or CUDA device. */
#include "base/os/clock.h"
#include "base/text.h"
#include "workloads/track/tracker.h"

typedef struct {
    Tracker tracker;
    const Program *program;
    Device *device;
    DeviceKernel *kernel;
    DeviceBuffer *steps, *coefficients;
    Shape shape;
} DeviceTracker;

/* A work item with more particles loads fewer coefficients for the same work, but a GPU needs several groups
 * on each compute unit to hide its latencies. On a CPU, the compiler turns an item's particles into vectors.
 */
Shape shape_choose(const DeviceInfo *info, size_t particles)
{
    size_t units = info->units, per_unit = particles / units;
    Shape shape = { .width = 8, .group = 8, .most_particles = 16384 * units };
    if (!text_is(info->type, "cpu")) {
        shape.width = per_unit >= 4096 ? 4 : per_unit >= 1024 ? 2 : 1;
        shape.group = 128;
    }
    /* This keeps a launch to a few seconds on any device. Compute units that get no work group are left out
     * of the estimate. */
    shape.most_flop = 2e10 * (double)CLAMP(particles / (shape.width * shape.group), 1, units);
    return shape;
}

/* Takes the particles from FIRST to END through TURNS. */
static bool track_slice(const DeviceTracker *self, DeviceBuffer *particles, size_t first, size_t end,
                        int turns, Error **err)
{
    const Program *program = self->program;
    const Shape *shape = &self->shape;
    Launch launch = {
        .beta0 = beam_beta0(&program->beam),
        .mass = program->beam.mass0 / program->beam.p0c,
        .steps = (int32_t)program->steps->len,
        .coefficients = (int32_t)program->coefficients->len,
        .first = (int32_t)first,
        .end = (int32_t)end,
    };
    double turn_flop = (double)MAX(end - first, shape->width * shape->group) * (double)program_flop(program);
    int most_turns = (int)CLAMP(shape->most_flop / turn_flop, 1, turns);
    for (int left = turns; left > 0; left -= launch.turns) {
        launch.turns = MIN(left, most_turns);
        if (!kernel_launch(self->kernel, (end - first + shape->width - 1) / shape->width, shape->group,
                           ARGUMENTS(ARG_BUFFER(particles), ARG_BUFFER(self->steps),
                                     ARG_BUFFER(self->coefficients), ARG_STRUCT(launch)),
                           err) ||
            !device_wait(self->device, err))
            return false;
    }
    return true;
}

static bool track(Tracker *tracker, Particle *particles, size_t count, int turns, double *seconds,
                  Error **err)
{
    const DeviceTracker *self = (DeviceTracker *)tracker;
    size_t size = count * sizeof *particles, slice = self->shape.most_particles;
    DeviceBuffer *buffer = buffer_new(self->device, size, particles, err);
    bool ok = buffer != NULL;
    double start = clock_now();
    for (size_t first = 0; ok && first < count; first += slice)
        ok = track_slice(self, buffer, first, MIN(first + slice, count), turns, err);
    ok = ok && buffer_read(buffer, 0, particles, size, err);
    *seconds = clock_now() - start;
    buffer_release(buffer);
    return ok;
}

static DeviceBuffer *upload(Device *device, GArray *array, Error **err)
{
    return buffer_new(device, (size_t)array->len * g_array_get_element_size(array), array->data, err);
}

Tracker *tracker_on_device(const Program *program, Device *device, Shape shape, Error **err)
{
    g_autofree char *entry = g_strdup_printf("track_%zu", shape.width);
    DeviceKernel *kernel = device_kernel(device, "track", entry, err);
    DeviceBuffer *steps = kernel ? upload(device, program->steps, err) : NULL;
    DeviceBuffer *coefficients = steps ? upload(device, program->coefficients, err) : NULL;
    if (!coefficients)
        return NULL;
    DeviceTracker *self = g_new(DeviceTracker, 1);
    *self = (DeviceTracker){
        { g_intern_string(entry), track }, program, device, kernel, steps, coefficients, shape
    };
    return &self->tracker;
}
