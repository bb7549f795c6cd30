#include "transport/nccl-log.h"

#include "base/os/file.h"

#include <stdint.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_fd int fd = memfd_create("log", 0);
    g_assert_true(file_write_all(fd, data, size));
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(NodeTransport));
    g_autoptr(GArray) again = NULL;
    nccl_log_read(nodes, fd);
    for (guint i = 0; i < nodes->len; i++) {
        g_autofree char *text = transport_describe(&g_array_index(nodes, NodeTransport, i));
        g_assert_true(g_str_is_ascii(text));
    }
    json_auto_t *saved = json_as_transports.write(&nodes);
    json_as_transports.read(&again, saved);
    g_assert_cmpuint(again ? again->len : 0, ==, nodes->len);
    return 0;
}
