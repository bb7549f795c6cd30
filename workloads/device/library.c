#include "workloads/device/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *library_open(const char *const *files, Error **err)
{
    g_autofree char *cause = NULL;
    for (; *files; files++) {
        void *library = dlopen(*files, RTLD_NOW | RTLD_LOCAL);
        if (library)
            return library;
        if (!cause)
            cause = g_strdup(dlerror());
    }
    error_set(err, "%s", cause);
    error_cause(err, CAUSE_SETUP);
    return NULL;
}

bool library_bind(void *library, const char *const *names, void *table, Error **err)
{
    size_t count = g_strv_length((char **)names);
    g_autofree void **functions = g_new(void *, count);
    for (size_t i = 0; i < count; i++) {
        functions[i] = dlsym(library, names[i]);
        if (!functions[i]) {
            error_set(err, "%s", dlerror());
            return error_cause(err, CAUSE_SETUP);
        }
    }
    memcpy(table, functions, count * sizeof *functions);
    return true;
}

char *library_path(const void *function)
{
    Dl_info place;
    if (!dladdr(function, &place))
        return g_strdup("unknown");
    char *path = realpath(place.dli_fname, NULL);
    return path ? path : g_strdup(place.dli_fname);
}
