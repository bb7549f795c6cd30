#include "image/layout.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) archive = g_bytes_new(data, size);
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    g_assert_true(layout_read(pool, archive, &err) || err);
    return 0;
}
