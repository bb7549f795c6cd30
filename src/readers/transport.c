#include "readers/transport.h"

#include "base/os/file.h"
#include "base/text.h"
#include "model/ranks.h"
#include "transport/nccl-log.h"

#include <fcntl.h>

static void read_file(GArray *nodes, const char *path)
{
    auto_fd int fd = file_open_regular(path, O_RDONLY, NULL);
    if (fd >= 0)
        nccl_log_read(nodes, fd);
}

static void read_directory(GArray *nodes, const char *path, bool of_rank)
{
    g_autoptr(GDir) dir = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        if (g_pattern_match_simple(NCCL_LOG_PATTERN, name) || (of_rank && text_is(name, RANK_LOG)))
            read_file(nodes, entry);
        else if (!of_rank && strncmp(name, RANK_DIRECTORY, strcspn(RANK_DIRECTORY, "%")) == 0)
            read_directory(nodes, entry, true);
    }
}

void readers_read_transport(const AttemptOutput *output, Attempt *attempt)
{
    /* When the builtin ends well, rank 0's summary speaks for every node. */
    if (text_is(output->workload->builtin, "collective") ? attempt->outcome == OUTCOME_OK
                                                         : !text_is(output->workload->reader, "nccl-tests"))
        return;
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(NodeTransport));
    read_file(nodes, output->log);
    read_directory(nodes, output->results, false);
    if (nodes->len && !attempt->transports)
        attempt->transports = g_steal_pointer(&nodes);
}
