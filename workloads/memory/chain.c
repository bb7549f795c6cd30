#include "workloads/memory/chain.h"

void chain_fill(const Chain *chain, int array, uint64_t first, size_t count, double *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = chain_value(chain, array, first + i);
}

void chain_check(const Chain *chain, int array, uint64_t first, size_t count, const double *values,
                 Mismatch *mismatch)
{
    for (size_t i = 0; i < count; i++) {
        double expected = chain_value(chain, array, first + i);
        if (values[i] != expected) {
            *mismatch = (Mismatch){ true, first + i, values[i], expected };
            return;
        }
    }
}
