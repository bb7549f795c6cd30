/* Other tools' formats. A new one is a file, and a line here and in formats.c. */
#pragma once

#include "readers/tool-run.h"

extern const ToolFormat format_nccl_tests, format_phoronix, format_tf_cnn_benchmarks, format_openalpr,
    format_fio, format_iperf3, format_stress_ng, format_sysbench, format_osu, format_hep_score;

extern const ToolFormat *const tool_formats[]; /* ends with NULL */

const ToolFormat *format_named(const char *name); /* or NULL */

/* The runs in the content of FILE, which must outlive them. With a FORMAT there is always one, if only to
 * say that it has no results. Without, they are those of each format that it has the marks of, and it is
 * an error if there are none. */
GPtrArray *formats_read(const ToolFormat *format, const char *file, const char *bytes, size_t size,
                        Error **err);
