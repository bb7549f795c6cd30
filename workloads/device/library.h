/* Shared libraries that may or may not be installed. Their functions are declared once, as a list:
 *
 *     #define ZLIB_FUNCTIONS(X) X(const char *, zlibVersion, (void))
 *     static struct { ZLIB_FUNCTIONS(LIBRARY_MEMBER) } zlib;
 *     library_bind(handle, LIBRARY_NAMES(ZLIB_FUNCTIONS), &zlib, err);
 *
 * tests/unit/declarations.c holds such lists against the vendors' headers. */
#pragma once

#include "base/error.h"

#define LIBRARY_CONSTANT(ours, theirs, value) ours = (value),
#define LIBRARY_MEMBER(result, name, parameters) result(*name) parameters;
#define LIBRARY_NAME(result, name, parameters) #name,
#define LIBRARY_NAMES(functions) ((const char *const[]){ functions(LIBRARY_NAME) NULL })

/* The first of FILES (NULL-terminated) that loads. It is never unloaded, since drivers leave threads. */
void *library_open(const char *const *files, Error **err);

/* Fills TABLE, a structure of function pointers, in the order of NAMES; leaves it alone if one is missing. */
bool library_bind(void *library, const char *const *names, void *table, Error **err);

/* The real path of the file that holds FUNCTION. The caller frees it. */
char *library_path(const void *function);
