/* What the builtin `rdma` reads: perftest's output, and a card's vital product data. */
#include "workloads/rdma/perftest.h"

#include "readers/perftest-table.h"
#include "workloads/rdma/vpd.h"

#include <math.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size),
                    *serial = vpd_value(data, size, "SN");
    g_assert_true(!serial || g_utf8_validate(serial, -1, NULL));
    g_autoptr(GArray) rows = perftest_rows(text);
    for (guint i = 0; i < rows->len; i++) {
        const PerftestRow *row = &g_array_index(rows, PerftestRow, i);
        g_assert_true(isnan(row->latency) ? row->bandwidth >= 0 : isnan(row->bandwidth) && row->latency >= 0);
    }
    g_free(perftest_complaint(text));
    return 0;
}
