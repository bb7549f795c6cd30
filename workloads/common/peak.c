#include "workloads/common/peak.h"

#include "base/os/clock.h"

enum { BURST_ROUNDS = 1 << 19 };

SIMD_DECLARE(PeakLoops, peak_loops);

double peak_flops(Simd simd, bool single_precision, double seconds)
{
    const PeakLoops *loops = SIMD_PICK(peak_loops, simd);
    double best = 0, start = clock_now(), deadline = start + seconds;
    do {
        double flop = (single_precision ? loops->fp32 : loops->fp64)(BURST_ROUNDS);
        double end = clock_now();
        best = MAX(best, flop / (end - start));
        start = end;
    } while (start < deadline);
    return best;
}
