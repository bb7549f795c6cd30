/* That every pass is verified, that each instruction set's loops are right, and where threads are put. */
#include "workloads/memory/arrays.h"
#include "workloads/memory/loops.h"

typedef enum { SOUND, SKIPS_ONE, FLIPS_ONE, SKIPS_ALL } Fault;

typedef struct {
    Arrays base;
    const MemoryLoops *loops;
    Fault fault;
    long countdown; /* of passes, until the fault */
    size_t bit;
    _Alignas(64) double arrays[3][BLOCK];
} Faulty;

static bool run(Arrays *base, Operation operation, int kind, long passes, G_GNUC_UNUSED Error **err)
{
    Faulty *self = (Faulty *)base;
    Chain chain = base->chain;
    while (passes-- > 0) {
        Pass pass = chain_next(&chain, operation);
        bool due = self->countdown-- == 0;
        if (self->fault == SKIPS_ALL || (self->fault == SKIPS_ONE && due))
            continue;
        self->loops->loop[operation][kind](self->arrays[pass.to], self->arrays[pass.from],
                                           self->arrays[pass.other], BLOCK);
        if (self->fault == FLIPS_ONE && due)
            ((uint8_t *)self->arrays[pass.to])[self->bit / 8] ^= 1 << self->bit % 8;
    }
    return true;
}

static bool check(Arrays *base, int array, Mismatch *mismatch, G_GNUC_UNUSED Error **err)
{
    chain_check(&base->chain, array, 0, BLOCK, ((Faulty *)base)->arrays[array], mismatch);
    return true;
}

static bool measure(Faulty *self, Operation operation, Error **err)
{
    static const char *const kinds[] = { "streaming", "cached", NULL };
    self->base = (Arrays){ BLOCK, kinds, CHAIN_START, run, check };
    for (int array = 0; array < 2; array++)
        chain_fill(&self->base.chain, array, 0, BLOCK, self->arrays[array]);
    Meter meter;
    const char *kind;
    return arrays_measure(&self->base, operation, 0, &meter, &kind, err);
}

static void test_every_instruction_set_is_right(void)
{
    for (Simd simd = 0; simd < SIMD_COUNT; simd++)
        for (Operation operation = 0; simd_supported(simd) && operation < OPERATIONS; operation++)
            g_assert_true(measure(&(Faulty){ .loops = SIMD_PICK(memory_loops, simd) }, operation, NULL));
}

static void test_an_early_fault_is_still_there_at_the_end(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 30; i++) {
        Operation operation = i % OPERATIONS;
        Faulty faulty = { .loops = &memory_loops_plain,
                          .fault = SKIPS_ONE + i / 2 % 3,
                          .countdown = g_rand_int_range(random, 0, 5),
                          .bit = (size_t)g_rand_int_range(random, 0, 64 * BLOCK) };
        g_autoptr(Error) err = NULL;
        g_autofree char *words =
            g_strdup_printf("wrong answer after %s: element %zu has the bits", operation_names[operation],
                            faulty.fault == FLIPS_ONE ? faulty.bit / 64 : 0);
        g_assert_false(measure(&faulty, operation, &err));
        g_assert_true(g_str_has_prefix(err->message, words));
    }
}

/* Two sockets, each one node with two third-level caches of four cores with two threads. */
static Placement *place_on_two_sockets(int threads)
{
    g_setenv("HWLOC_SYNTHETIC", "pack:2 [numa] l3:2(size=32000000) l2:4(size=1000000) core:1 pu:2", TRUE);
    return placement_new(threads, NULL);
}

static void test_threads_spread_over_nodes_then_caches_then_cores(void)
{
    static const struct {
        int threads, cpus_each, megabytes;
    } cases[] = { { 2, 16, 66 }, { 4, 8, 132 }, { 16, 2, 144 }, { 32, 1, 144 }, { 64, 1, 144 } };
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autoptr(Placement) placement = place_on_two_sockets(cases[c].threads);
        g_assert_cmpint(placement->cache, ==, cases[c].megabytes * 1000000);
        for (int i = 0; i < cases[c].threads; i++) {
            g_assert_cmpint(placement->nodes[i]->os_index, ==, 2 * i / cases[c].threads);
            g_assert_cmpint(hwloc_bitmap_weight(placement->cpus[i]), ==, cases[c].cpus_each);
        }
    }
}

static void test_no_thread_can_leave_its_node(void)
{
    for (int threads = 1; threads <= 7; threads += 2) {
        g_autoptr(Placement) placement = place_on_two_sockets(threads);
        for (int i = 0; i < threads; i++) {
            g_assert_false(hwloc_bitmap_iszero(placement->cpus[i]));
            g_assert_true(hwloc_bitmap_isincluded(placement->cpus[i], placement->nodes[i]->cpuset));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/memory/every-instruction-set-is-right", test_every_instruction_set_is_right);
    g_test_add_func("/memory/an-early-fault-is-still-there-at-the-end",
                    test_an_early_fault_is_still_there_at_the_end);
    g_test_add_func("/memory/threads-spread-over-nodes-then-caches-then-cores",
                    test_threads_spread_over_nodes_then_caches_then_cores);
    g_test_add_func("/memory/no-thread-can-leave-its-node", test_no_thread_can_leave_its_node);
    return g_test_run();
}
