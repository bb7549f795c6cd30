/* The variables in which a batch system declares a slot, one on each line. */
#include "base/os/batch-slot.h"
#include "base/os/cpus.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) env = g_strsplit(g_strdelimit(text, "/", '_'), "\n", -1); /* no path leads elsewhere */
    BatchSlot slot = batch_slot_declared(env);
    g_assert_true(slot.cpus >= 0 && slot.cpus <= CPUS_MOST && !slot.cpus == !slot.source);
    return 0;
}
