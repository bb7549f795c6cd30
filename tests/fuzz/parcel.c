/* What a pod sends. Each '#' becomes the right checksum, which a fuzzer would never guess. */
#include "engine/kubernetes/parcel.h"
#include "base/file.h"
#include "base/pool.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Pool) pool = pool_new();
    const char *root = pool_keep(pool, g_dir_make_tmp(NULL, NULL), g_free);
    ParcelPlaces places = { pool_printf(pool, "%s/results", root), pool_printf(pool, "%s/log", root),
                            pool_printf(pool, "%s/part", root) };
    Parcel *parcel = parcel_new(&places);
    uint32_t crc = 0;
    bool fine = true;
    for (size_t i = 0; fine && i < size; i++) {
        if (data[i] == '#') {
            fine = parcel_feed(parcel, pool_printf(pool, "%08x", crc), 8, NULL);
        } else {
            fine = parcel_feed(parcel, (const char *)data + i, 1, NULL);
            crc = wire_crc(crc, data + i, 1);
        }
    }
    parcel_free(parcel);
    file_remove_tree(places.results, NULL);
    unlink(places.output);
    g_assert_cmpint(rmdir(root), ==, 0); /* nothing else was written */
    return 0;
}
