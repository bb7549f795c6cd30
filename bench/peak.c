/* bench-peak [SIMD]: prints one core's FMA peak in flop/s, as JSON. */
#include "workloads/common/peak.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    const double seconds = 0.3;
    g_autoptr(Error) err = NULL;
    Simd simd;
    if (!simd_choose(argc > 1 ? argv[1] : "auto", &simd, &err)) {
        fprintf(stderr, "bench-peak: %s\n", err->message);
        return 2;
    }
    printf("{\"simd\": \"%s\", \"fp64\": %.0f, \"fp32\": %.0f}\n", simd_name(simd),
           peak_flops(simd, false, seconds), peak_flops(simd, true, seconds));
    return 0;
}
