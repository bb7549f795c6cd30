#include "shim/process/rdma.h"

#include "base/os/small-files.h"
#include "base/os/sysroot.h"
#include "shim/protocol.h"

#include <sys/resource.h>

void rdma_unlock_memory(void)
{
    struct rlimit own;
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }) != 0 &&
        getrlimit(RLIMIT_MEMLOCK, &own) == 0)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ own.rlim_max, own.rlim_max });
}

bool rdma_is_usable(void)
{
    char dir[PATH_MAX];
    snprintf(dir, sizeof dir, "%s" RDMA_DEVICE_DIR, sysroot());
    DirListing devices = dir_listing_read(dir, "uverbs");
    bool usable = false;
    for (int i = 0; i < devices.count; i++)
        usable |= can_open("%s/%s", dir, devices.entries[i]->d_name);
    dir_listing_free(&devices);
    return usable;
}
