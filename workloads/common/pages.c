#include "workloads/common/pages.h"

#include "base/quantity.h"

#include <sys/mman.h>

typedef struct {
    void *start;
    size_t size;
} Mapping;

static void unmap(void *data)
{
    Mapping *mapping = data;
    munmap(mapping->start, mapping->size);
}

void *pages_new(Pool *pool, size_t size, PagesKind kind, Error **err)
{
    int flags = MAP_ANONYMOUS | (kind == PAGES_SHARED ? MAP_SHARED : MAP_PRIVATE);
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED) {
        error_errno(err, "cannot allocate %s", bytes_rounded((double)size).text);
        error_cause(err, CAUSE_SETUP);
        error_hint(err, "choose a smaller --size");
        return NULL;
    }
    madvise(start, size, MADV_HUGEPAGE);
    Mapping *mapping = pool_keep(pool, pool_alloc(pool, sizeof *mapping), unmap);
    *mapping = (Mapping){ start, size };
    return start;
}
