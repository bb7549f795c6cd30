/* What the shim, the samplers of GPUs and the reader of their text agree on. */
#pragma once

#include <stdlib.h>

/* A sampler prints a ROW of these for each GPU, separated by commas, every GPU_PERIOD_MS. */
typedef enum {
    COLUMN_UUID,
    COLUMN_INDEX,
    COLUMN_UTILISATION, /* percent */
    COLUMN_MEMORY_USED, /* MiB */
    COLUMN_CLOCK,       /* MHz */
    COLUMN_MEMORY_CLOCK,
    COLUMN_POWER, /* watts */
    COLUMN_TEMPERATURE,
    COLUMN_REASONS,
    COLUMN_ECC_CORRECTED,
    COLUMN_ECC_UNCORRECTED,
    COLUMN_SERIAL,
    /* nvidia-smi lacks the energy columns. They cost more to read than all the rest, so our sampler reads
     * them only in an extra round: when a byte arrives on its input, and when its input ends, after which it
     * exits. */
    COLUMN_ENERGY,      /* joules */
    COLUMN_ENERGY_TIME, /* when that was read, in seconds */
    COLUMN_COUNT
} GpuColumn;

#define SMI_QUERY                                                                                            \
    "uuid,index,utilization.gpu,memory.used,clocks.gr,clocks.mem,power.draw,temperature.gpu,"                \
    "clocks_throttle_reasons.active,ecc.errors.corrected.volatile.total,"                                    \
    "ecc.errors.uncorrected.volatile.total,serial"

/* Commands of seatrial. */
#define SAMPLER_COMMAND "sample-gpus"
#define NVML_COMMAND "check-nvml"

enum { GPU_PERIOD_MS = 500, GPU_IDLE_PERCENT = 5 };

/* A FOLD summarises all the numbers that a column had while the command ran. It is an array of these items:
 * their count, the first, the least, the most, their sum and their bitwise OR. */
typedef enum { FOLD_N, FOLD_FIRST, FOLD_LEAST, FOLD_MOST, FOLD_SUM, FOLD_BITS, FOLD_COUNT } FoldItem;

/* The number in a column of ROW, or -1 for "[N/A]" and the like. Programs here stay in the C locale. */
static inline double row_number(const char *row, GpuColumn column)
{
    for (unsigned commas = 0; *row && commas < column; row++)
        commas += *row == ',';
    char *end;
    double value = strtod(row, &end);
    return end != row && (*end == ',' || !*end) && value >= 0 && value < 0x1p53 ? value : -1;
}
