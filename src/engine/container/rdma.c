#include "engine/container/rdma.h"

#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "engine/container/launch.h"
#include "shim/protocol.h"

#include <glob.h>
#include <linux/capability.h>
#include <sys/prctl.h>

static GPtrArray *paths_like(const char *pattern)
{
    g_autofree char *whole = g_strconcat(sysroot(), pattern, NULL);
    GPtrArray *paths = words_new();
    glob_t found = { 0 };
    if (glob(whole, GLOB_BRACE, NULL, &found) == 0)
        words_extend(paths, (const char *const *)found.gl_pathv);
    globfree(&found);
    return paths;
}

/* RoCE takes its addresses from the port's network interface, which only the host's network has. */
static bool has_roce(void)
{
    g_autoptr(GPtrArray) files = paths_like("/sys/class/infiniband/*/ports/*/link_layer");
    EACH(const char, file, files) {
        g_autofree char *layer = file_value("%s", file);
        if (text_is(layer, "Ethernet"))
            return true;
    }
    return false;
}

/* Whether the runtime may lift the limit on locked memory. Asking for more than it may set would keep the
 * container from starting. Without the option, the container inherits the runtime's limit, and the shim
 * raises it as far as it can. */
static bool may_lift_limit(bool rootless)
{
    return !rootless && prctl(PR_CAPBSET_READ, CAP_SYS_RESOURCE) > 0;
}

/* Only uverbs* and rdma_cm are passed in. The other device files are for managing the fabric, which no
 * workload needs. */
void rdma_add_oci_options(GPtrArray *words, const Session *session, const Member *member, bool rootless)
{
    g_autoptr(GPtrArray) devices = paths_like(RDMA_DEVICE_DIR "/{uverbs*,rdma_cm}");
    if (!devices->len)
        return;
    EACH(const char, device, devices)
        words_addf(words, "--device=%s:%s", device, device + strlen(sysroot()));
    words_add(words, "--cap-add=IPC_LOCK", NULL);
    if (may_lift_limit(rootless) && !launch_user_gives(session, member->workload, "memlock=") &&
        !launch_user_gives(session, member->workload, "--ulimit=memlock="))
        words_add(words, "--ulimit=memlock=-1:-1", NULL);
    if (has_roce() && !launch_user_gives(session, member->workload, "--net"))
        words_add(words, "--network=host", NULL);
}

void rdma_add_bind(GPtrArray *words)
{
    g_autofree char *source = g_strconcat(sysroot(), RDMA_DEVICE_DIR, NULL);
    if (access(source, F_OK) == 0)
        words_add(words, "-B", RDMA_DEVICE_DIR, NULL);
}

void rdma_add_late_bind(GPtrArray *words)
{
    static const char script[] =
        "if [ -d \"$SEATRIAL_SYSROOT$0\" ]; then"
        " bound=${APPTAINER_BINDPATH:-$SINGULARITY_BINDPATH}; bound=${bound:+$bound,}$0;"
        " export APPTAINER_BINDPATH=\"$bound\" SINGULARITY_BINDPATH=\"$bound\"; fi; exec \"$@\"";
    words_add(words, "sh", "-c", script, RDMA_DEVICE_DIR, NULL);
}
