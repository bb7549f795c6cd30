/* The portable build brings its own libraries, which are installed beside its programs. scripts/bundle
 * renames their files and symbols, so that they cannot clash with the host's copies in the same process. */
#pragma once

#define BUNDLE_PREFIX "libseatrial-"

#ifdef SEATRIAL_BUNDLE
#define BUNDLED true
#define OWN_LIBRARY(name) BUNDLE_PREFIX name
#else
#define BUNDLED false
#define OWN_LIBRARY(name) "lib" name
#endif

/* These are loaded when they are needed. */
#define LIBRARY_BLAS OWN_LIBRARY("openblas.so.0")
#define LIBRARY_CURL OWN_LIBRARY("curl.so.4")
