/* bench-peak [SIMD]: prints the FMA peak that one core sustains, in flop/s, as JSON. */
#include "workloads/common/peak.h"
#include "base/os/clock.h"

#include <stdio.h>

/* The mean over half a second, which slows down with the core's clock as a workload does. */
static double sustained_flops(Simd simd, bool single_precision)
{
    int bursts = 0;
    double seconds_per_flop = 0;
    for (double end = clock_now() + 0.5; clock_now() < end; bursts++)
        seconds_per_flop += 1 / peak_flops(simd, single_precision, 0);
    return bursts / seconds_per_flop;
}

int main(int argc, char **argv)
{
    g_autoptr(Error) err = NULL;
    Simd simd;
    if (!simd_choose(argc > 1 ? argv[1] : "auto", &simd, &err)) {
        fprintf(stderr, "bench-peak: %s\n", err->message);
        return 2;
    }
    printf("{\"simd\": \"%s\", \"fp64\": %.0f, \"fp32\": %.0f}\n", simd_name(simd),
           sustained_flops(simd, false), sustained_flops(simd, true));
    return 0;
}
