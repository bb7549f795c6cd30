/* A pod's log, in two streams that the first NUL divides. */
#include "engine/kubernetes/podlog.h"

#include <string.h>

static void on_output(const char *bytes, size_t size, void *seen)
{
    g_string_append_len(seen, bytes, (gssize)size);
}

static void on_message(const char *line, void *seen)
{
    g_string_append(seen, line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    size_t first = strnlen(bytes, size), second = size - MIN(size, first + 1);
    g_autoptr(GString) seen = g_string_new(NULL);
    g_autoptr(PodLog) log = pod_log_new("0123456789", &(PodLogSinks){ on_output, on_message }, seen);
    pod_log_feed(log, bytes, first);
    pod_log_resume(log);
    pod_log_feed(log, bytes + size - second, second);
    pod_log_flush(log);
    g_assert_cmpuint(seen->len, <=, size);
    return 0;
}
