/* Any bytes, as a lattice and as a reference file. What is accepted as a lattice is tracked too. */
#include "workloads/track/block.h"
#include "workloads/track/document.h"
#include "workloads/track/line.h"
#include "workloads/track/reference.h"

SIMD_DECLARE(BlockKernel, block_kernel);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    json_auto_t *root = document_parse("input", (const char *)bytes, size, NULL);
    if (!root)
        return 0;
    g_autoptr(Error) err = NULL;
    reference_free(reference_from_json("input", root, NULL));
    g_autoptr(Lattice) lattice = line_from_json("input", root, &err);
    g_assert(!lattice != !err);
    if (lattice) {
        g_autoptr(Program) program = program_compile(lattice);
        Particle particle = { .at[PX] = 1e-4 };
        block_kernel_plain.track(program, &particle, 1, 2);
        g_assert(particle.lost ? lattice_element(lattice, particle.lost - 1)->kind == DRIFT
                               : particle.turns == 2);
    }
    return 0;
}
