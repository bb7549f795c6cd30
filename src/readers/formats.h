/* Other tools' formats. A new one is a file, and a name in TOOL_FORMATS. */
#pragma once

#include "readers/tool-run.h"

// clang-format off
#define TOOL_FORMATS(X) \
    X(nccl_tests) X(phoronix) X(tf_cnn_benchmarks) X(openalpr) X(fio) X(iperf3) X(stress_ng) X(sysbench) \
    X(osu) X(hep_score) X(dcgm) X(perftest) X(nvbandwidth) X(gpu_burn) X(hpl) X(stream) X(hyperfine)
// clang-format on

#define DECLARE_FORMAT(name) extern const ToolFormat format_##name;
TOOL_FORMATS(DECLARE_FORMAT)

extern const ToolFormat *const tool_formats[]; /* ends with NULL */

const ToolFormat *format_named(const char *name); /* or NULL */

/* Returns the tool runs in BYTES, the content of FILE, whose name must outlive them. With a FORMAT there is
 * always at least one, which may only say that there are no results. Without one, every format whose marks
 * are in the text is read, and it is an error if there is none. */
GPtrArray *formats_read(const ToolFormat *format, const char *file, const char *bytes, size_t size,
                        Error **err);

/* As formats_read, for the output of COMMAND, whose options may tell what the log does not. */
GPtrArray *formats_read_output(const ToolFormat *format, const char *file, const char *bytes, size_t size,
                               const char *command, Error **err);
