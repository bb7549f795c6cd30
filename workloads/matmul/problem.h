/* The product C = A B' of two random N x N matrices, stored by rows, and the proof that a C is right. */
#pragma once

#include "workloads/common/team.h"

#include <stdint.h>

typedef enum { FP64, FP32, TF32, FP16, BF16, PRECISIONS } Precision;

typedef struct {
    const char *name;
    int input_bytes, output_bytes; /* C is double for FP64 and float for the rest */
    int exponent_bits;
    int random_bits; /* of the mantissa: all that the hardware multiplies */
    int capability;  /* the CUDA capability that it needs; 0 if any device may have it */
} Format;

extern const Format formats[PRECISIONS];

typedef struct {
    Precision precision;
    size_t n;
    uint64_t seed;
} Problem;

static inline size_t problem_input_size(const Problem *problem)
{
    return problem->n * problem->n * formats[problem->precision].input_bytes;
}

static inline size_t problem_output_size(const Problem *problem)
{
    return problem->n * problem->n * formats[problem->precision].output_bytes;
}

static inline double problem_output(const Problem *problem, const void *c, size_t index)
{
    return problem->precision == FP64 ? ((const double *)c)[index] : ((const float *)c)[index];
}

void problem_fill(const Problem *problem, Team *team, void *a, void *b);

/* Freivalds' check: C x must equal A (B' x) for a random x, to within rounding. It reads neither stored
 * matrix, so it catches their corruption too. RESIDUAL gets the worst row's error over what is allowed. */
bool problem_check(const Problem *problem, Team *team, const void *c, double *residual, Error **err);
