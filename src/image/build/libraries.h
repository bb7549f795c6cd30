/* The shared libraries that seatrial's programs need on a machine that has none of them. */
#pragma once

#include "base/error.h"

/* GPU drivers and nvidia-smi need these libraries from whichever glibc they are loaded with. */
#define LIBRARIES_OF_DRIVERS "libdl.so.2 libm.so.6 libpthread.so.0 librt.so.1 libutil.so.1 libgcc_s.so.1"

/* An empty table from a library's name to its file here. The loader's name is its path. */
GHashTable *libraries_new(void);

/* Adds what PROGRAM and the libraries in PRELOAD need to LIBRARIES, or on failure nothing. NVIDIA's driver
 * is never among them. */
bool libraries_trace(const char *program, const char *preload, GHashTable *libraries, Error **err);

/* As libraries_trace, but for FILE, a library or a program, whose own directory is searched first. LOADER is
 * the dynamic loader to ask. */
bool libraries_trace_file(const char *loader, const char *file, GHashTable *libraries, Error **err);

/* The loader among LIBRARIES, or NULL. */
const char *libraries_loader(GHashTable *libraries);

/* Adds those that seatrial-workload, at the path WORKLOAD, opens at run time, as far as they load here. */
void libraries_trace_optional(const char *workload, GHashTable *libraries);
