/* Our kernels, compiled for the host. Work items run one after another, so a kernel with barriers in a loop
 * cannot run: matmul's own product is the plain one of products.c here, and only PoCL runs the real one. */
#include "tests/stand-ins/cuda/kernels.h"

#include "tests/stand-ins/cuda/machine.h"
#include "workloads/device/portable.h"

#include <string.h>

/* A kernel that takes every so many elements runs as one item. */
#define KERNEL static inline
#define global_index() 0
#define global_count() 1
#define atomic_add_u32(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED)
#include "workloads/collective/collective.kernel"
#include "workloads/patterns/patterns.kernel"

/* These are given the address of each item's element in turn. The triad's numbers are never rounded. */
#undef fma
#define fma(a, b, c) ((a) * (b) + (c))
#include "workloads/memory/memory.kernel"

/* A group with one barrier runs up to it, and then again from the start. */
static size_t item;
static bool stop_at_barrier;
#undef global_index
#undef global_count
#define global_index() item
#define global_count() GROUP
#define group_count() 1
#define group_index() (item / GROUP)
#define local_index() ((int)(item % GROUP))
#define local_count() GROUP
#define group_barrier()                                                                                      \
    if (stop_at_barrier)                                                                                     \
    return
#define KERNEL_OF(group) KERNEL
#define LOCAL
#define SHARED static
#include "workloads/devices/check.kernel"
#include "workloads/matmul/compare.h"

#define ARGUMENT(index, type) (*(type *)arguments[index])

static void moved(size_t bytes)
{
    gpu_worked((double)bytes, gpu_number(current, "memory_rate", 3000));
}

static void run_fill_pattern(G_GNUC_UNUSED size_t items, void **arguments)
{
    fill_pattern(ARGUMENT(0, float *), ARGUMENT(1, Pattern));
}

static void run_count_wrong(G_GNUC_UNUSED size_t items, void **arguments)
{
    count_wrong(ARGUMENT(0, float *), ARGUMENT(1, Pattern), ARGUMENT(2, uint32_t *));
}

static void run_sweep(G_GNUC_UNUSED size_t items, void **arguments)
{
    sweep_cells(ARGUMENT(0, uint64_t *), ARGUMENT(1, CellSweep), ARGUMENT(2, WrongCells *));
    moved(2 * sizeof(uint64_t) * ARGUMENT(1, CellSweep).count);
}

static void run_copy(size_t items, void **arguments)
{
    for (size_t i = 0; i < items; i++)
        copy(ARGUMENT(0, Pair *) + i, ARGUMENT(1, Pair *) + i);
    moved(2 * sizeof(Pair) * items);
}

static void run_triad(size_t items, void **arguments)
{
    for (size_t i = 0; i < items; i++)
        triad(ARGUMENT(0, Pair *) + i, ARGUMENT(1, Pair *) + i, ARGUMENT(2, Pair *) + i, ARGUMENT(3, double));
    moved(3 * sizeof(Pair) * items);
}

static void run_compare(size_t items, void **arguments)
{
    for (item = 0; item < items; item++)
        compare(ARGUMENT(0, Quad *), ARGUMENT(1, Quad *), ARGUMENT(2, uint32_t), ARGUMENT(3, uint32_t *),
                ARGUMENT(4, uint32_t));
    moved(3 * sizeof(Quad) * items);
}

static void run_reverse(size_t items, void **arguments)
{
    for (size_t first = 0; first < items; first += GROUP)
        for (size_t turn = 0; turn < (size_t)2 * GROUP; turn++) {
            item = first + turn % GROUP;
            stop_at_barrier = turn < GROUP;
            reverse(ARGUMENT(0, uint32_t *), ARGUMENT(1, uint32_t *), ARGUMENT(2, uint32_t));
        }
}

static void multiply(NumberType type, void **arguments)
{
    long n = ARGUMENT(3, int);
    stand_in_gpu_multiply(&(Product){ { ARGUMENT(1, void *), n, 1 },
                                      { ARGUMENT(0, void *), n, 1 },
                                      ARGUMENT(2, void *),
                                      n,
                                      n,
                                      n,
                                      n,
                                      type,
                                      true });
}

static void run_product_fp64(G_GNUC_UNUSED size_t items, void **arguments)
{
    multiply(NUMBER_FP64, arguments);
}

static void run_product_fp32(G_GNUC_UNUSED size_t items, void **arguments)
{
    multiply(NUMBER_FP32, arguments);
}

const HostKernel *host_kernel(const char *name)
{
    enum { ALWAYS_RUN = 2 };
    static const HostKernel kernels[] = {
        { "fill_pattern", run_fill_pattern },
        { "count_wrong", run_count_wrong },
        { "sweep_cells", run_sweep },
        { "reverse", run_reverse },
        { "copy", run_copy },
        { "triad", run_triad },
        { "compare", run_compare },
        { "product_fp64", run_product_fp64 },
        { "product_fp32", run_product_fp32 },
    };
    for (size_t i = 0; i < (simulated() ? G_N_ELEMENTS(kernels) : ALWAYS_RUN); i++)
        if (strcmp(kernels[i].name, name) == 0)
            return &kernels[i];
    return NULL;
}
