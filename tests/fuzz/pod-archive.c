/* What a pod sends. Each '#' becomes the right checksum, which a fuzzer would never guess. */
#include "base/os/file.h"
#include "base/pool.h"
#include "engine/kubernetes/archive-reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Pool) pool = pool_new();
    const char *root = pool_keep(pool, g_dir_make_tmp(NULL, NULL), g_free);
    ArchivePlaces places = { pool_printf(pool, "%s/results", root), pool_printf(pool, "%s/log", root),
                             pool_printf(pool, "%s/part", root) };
    ArchiveReader *archive = archive_reader_new(&places);
    uint32_t crc = 0;
    bool fine = true;
    for (size_t i = 0; fine && i < size; i++) {
        if (data[i] == '#') {
            fine = archive_reader_feed(archive, pool_printf(pool, "%08x", crc), 8, NULL);
        } else {
            fine = archive_reader_feed(archive, (const char *)data + i, 1, NULL);
            crc = wire_crc(crc, data + i, 1);
        }
    }
    archive_reader_free(archive);
    file_remove_tree(places.results, NULL);
    unlink(places.output);
    g_assert_cmpint(rmdir(root), ==, 0); /* nothing else was written */
    return 0;
}
