#include "workloads/collective/table.h"

#include <inttypes.h>

void table_begin(FILE *out, const Sweep *sweep, const char *library, const Peer *peers, int ranks)
{
    fprintf(out, "# seatrial-workload " SEATRIAL_VERSION ", over %s\n", library);
    fprintf(out, "# Collective test starting: %s_perf\n", sweep->operation->name);
    fprintf(out,
            "# nThread 1 nGpus 1 minBytes %zu maxBytes %zu step: %zu(%s) warmup iters: %ld iters: %ld "
            "agg iters: 1 validation: 1 graph: 0\n#\n# Using devices\n",
            sweep->least, sweep->most, sweep->factor > 1 ? (size_t)sweep->factor : sweep->step,
            sweep->factor > 1 ? "factor" : "bytes", sweep->warmups, sweep->iterations);
    for (int i = 0; i < ranks; i++)
        fprintf(out, "#  Rank %2d Group  0 Pid %6d on %10s device %2d [%s] %s\n", i, peers[i].pid,
                peers[i].host, peers[i].device, *peers[i].pci ? peers[i].pci : "cpu", peers[i].name);
    fprintf(out, "#\n#%74s%31s\n", "out-of-place", "in-place");
    const char *format = "#%11s  %12s  %8s  %6s  %6s  %7s  %6s  %6s  %6s  %7s  %6s  %6s  %6s\n";
    fprintf(out, format, "size", "count", "type", "redop", "root", "time", "algbw", "busbw", "#wrong", "time",
            "algbw", "busbw", "#wrong");
    fprintf(out, format, "(B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", "", "(us)", "(GB/s)",
            "(GB/s)", "");
    fflush(out);
}

void table_add(FILE *out, const Sweep *sweep, const Row *row)
{
    fprintf(out, "%12zu  %12zu  %8s  %6s  %6ld", row->bytes, row->count, "float",
            sweep->operation->sums ? "sum" : "none", sweep->operation->kind == BROADCAST ? sweep->root : -1);
    for (Place place = 0; place < PLACES; place++) {
        double micros = 1e6 * row->at[place].seconds;
        fprintf(out, "  %7.*f  %6.2f  %6.2f  %6" PRIu64, (micros < 1e4) + (micros < 1e5), micros,
                row->at[place].algbw, row->at[place].busbw, row->at[place].wrong);
    }
    fputc('\n', out);
    fflush(out);
}

void table_end(FILE *out, const Sweep *sweep, const Row *rows, int count, int failed_checks)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += rows[i].at[OUT_OF_PLACE].busbw + rows[i].at[IN_PLACE].busbw;
    fprintf(out, "# Out of bounds values : %d %s\n", failed_checks, failed_checks ? "FAILED" : "OK");
    fprintf(out, "# Avg bus bandwidth    : %g\n#\n", sum / (PLACES * count));
    fprintf(out, "# Collective test concluded: %s_perf\n", sweep->operation->name);
    fflush(out);
}
