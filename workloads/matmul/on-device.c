/* Multiplies on an OpenCL or CUDA device. Products are compared there too, so that it is never left idle. */
#include "workloads/matmul/cublas.h"
#include "workloads/matmul/multiplier.h"
#include "workloads/matmul/tiles.h"

enum { MOST_SLOTS = 32 };

typedef struct {
    Multiplier base;
    Device *device;
    Cublas *cublas; /* or NULL for our own kernel */
    Problem problem;
    DeviceKernel *product, *compare;
    DeviceBuffer *a, *b, *expected, *differences, *slots[MOST_SLOTS];
} OnDevice;

static uint32_t quads(const OnDevice *self)
{
    return (uint32_t)((problem_output_size(&self->problem) + QUAD_BYTES - 1) / QUAD_BYTES);
}

static bool load(Multiplier *base, const Problem *problem, const void *a, const void *b, Pool *pool,
                 Error **err)
{
    OnDevice *self = (OnDevice *)base;
    Device *device = self->device;
    self->problem = *problem;
    g_autofree char *name = g_strconcat("product_", formats[problem->precision].name, NULL);
    self->compare = device_kernel(device, "matmul", "compare", err);
    self->product = self->compare && !self->cublas ? device_kernel(device, "matmul", name, err) : NULL;
    if (!self->compare || !(self->cublas || self->product))
        return false;

    size_t input = problem_input_size(problem), output = (size_t)quads(self) * QUAD_BYTES;
    base->slots = CLAMP(device_info(device)->memory / 8 / output, 1, MOST_SLOTS);
#define NEW(field, size, initial)                                                                            \
    (self->field = pool_keep(pool, buffer_new(device, size, initial, err), (GDestroyNotify)buffer_release))
    bool ready = NEW(a, input, a) && NEW(b, input, b) && NEW(expected, output, NULL) &&
                 NEW(differences, MOST_SLOTS * sizeof(uint32_t), NULL);
    for (size_t i = 0; ready && i < base->slots; i++)
        ready = NEW(slots[i], output, NULL);
    return ready;
}

static bool start_product(OnDevice *self, DeviceBuffer *c, Error **err)
{
    if (self->cublas)
        return cublas_multiply(self->cublas, &self->problem, buffer_handle(self->a), buffer_handle(self->b),
                               buffer_handle(c), err);
    size_t tiles = (self->problem.n + TILE - 1) / TILE;
    return kernel_launch(
        self->product, tiles * tiles * TILE_ITEMS, TILE_ITEMS,
        ARGUMENTS(ARG_BUFFER(self->a), ARG_BUFFER(self->b), ARG_BUFFER(c), ARG(int, self->problem.n)), err);
}

static bool multiply(Multiplier *base, size_t count, Error **err)
{
    OnDevice *self = (OnDevice *)base;
    for (size_t i = 0; i < count; i++)
        if (!start_product(self, self->slots[i], err))
            return false;
    return true;
}

static bool read_slot(Multiplier *base, size_t slot, size_t offset, void *to, size_t size, Error **err)
{
    return buffer_read(((OnDevice *)base)->slots[slot], offset, to, size, err);
}

static bool expect(Multiplier *base, const void *product, Error **err)
{
    OnDevice *self = (OnDevice *)base;
    return buffer_write(self->expected, 0, product, problem_output_size(&self->problem), err);
}

static bool compare(Multiplier *base, size_t count, Difference *difference, Error **err)
{
    OnDevice *self = (OnDevice *)base;
    if (!buffer_fill(self->differences, 0xff, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!kernel_launch(self->compare, quads(self), 256,
                           ARGUMENTS(ARG_BUFFER(self->slots[i]), ARG_BUFFER(self->expected),
                                     ARG(uint32_t, quads(self)), ARG_BUFFER(self->differences),
                                     ARG(uint32_t, i)),
                           err))
            return false;
    uint32_t differences[MOST_SLOTS];
    if (!buffer_read(self->differences, 0, differences, sizeof differences, err))
        return false;
    *difference = (Difference){ 0 };
    for (size_t i = count; i-- > 0;)
        if (differences[i] != UINT32_MAX)
            *difference = (Difference){ i, (size_t)differences[i] * QUAD_BYTES, true };
    return true;
}

Multiplier *multiplier_own(Device *device, Pool *pool)
{
    OnDevice *self = pool_alloc(pool, sizeof *self);
    self->base = (Multiplier){
        .library = "own",
        .kernel = pool_printf(pool, "%dx%d tiles", TILE, TILE),
        .load = load,
        .multiply = multiply,
        .read = read_slot,
        .expect = expect,
        .compare = compare,
    };
    self->device = device;
    return &self->base;
}

Multiplier *multiplier_cublas(const char *file, Device *device, Pool *pool, Error **err)
{
    OnDevice *self = (OnDevice *)multiplier_own(device, pool);
    self->base.kernel = NULL;
    self->cublas = cublas_open(file, pool, &self->base.library, err);
    return self->cublas ? &self->base : NULL;
}
