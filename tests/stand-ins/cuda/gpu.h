/* What the stand-in driver offers the stand-ins of NVIDIA's libraries. Each applies to the current context.
 */
#pragma once

#include <stdbool.h>

/* Advances the clock that events read, and takes no real time. Without $STAND_IN_NODE that clock is the
 * host's, and this does nothing. */
void stand_in_gpu_spend(double seconds);

/* The N of its [gpu N], whatever CUDA_VISIBLE_DEVICES says. */
int stand_in_gpu_index(void);

typedef enum { NUMBER_FP64, NUMBER_FP32, NUMBER_TF32, NUMBER_FP16, NUMBER_BF16 } NumberType;

/* Entry (i, l) of a matrix is element i * ACROSS + l * ALONG of its DATA. */
typedef struct {
    const void *data;
    long across, along;
} Operand;

/* C[j * STRIDE + i] is the sum over l of A(i, l) B(j, l). It is double for NUMBER_FP64, and otherwise float.
 */
typedef struct {
    Operand a, b;
    void *c;
    long stride, m, n, k;
    NumberType type;
    bool own_kernel; /* rather than cuBLAS's */
} Product;

void stand_in_gpu_multiply(const Product *it);
