/* libcurl, loaded on first use. Linking it brings in some thirty libraries, which would add 10 ms to every
 * command and 20 MB to the image. These functions stand in its place, so callers keep its header and its type
 * checks. */
#include "base/os/curl.h"

#include "base/os/bundle.h"

#include <dlfcn.h>

#undef curl_easy_getinfo
#undef curl_easy_setopt
#undef curl_multi_setopt

static void *library;

bool curl_load(Error **err)
{
    if (library)
        return true;
    if (!(library = dlopen(LIBRARY_CURL, RTLD_LAZY))) {
        error_set(err, "%s", dlerror());
        return error_hint(err, "install libcurl, through which registries and clusters are reached");
    }
    __typeof__(curl_global_init) *start = dlsym(library, "curl_global_init");
    start(CURL_GLOBAL_DEFAULT);
    return true;
}

#define REAL(name)                                                                                           \
    ({                                                                                                       \
        static __typeof__(name) *found;                                                                      \
        found = found ?: (__typeof__(name) *)dlsym(library, #name);                                          \
    })

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define FORWARD(result, name, parameters, ...)                                                               \
    result name parameters                                                                                   \
    {                                                                                                        \
        return REAL(name)(__VA_ARGS__);                                                                      \
    }

/* Every option is a long, an offset or a pointer, which 64-bit ABIs pass alike. */
#define FORWARD_OPTION(result, name, Handle, Option)                                                         \
    result name(Handle *handle, Option option, ...)                                                          \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, option);                                                                              \
        void *value = va_arg(rest, void *);                                                                  \
        va_end(rest);                                                                                        \
        return REAL(name)(handle, option, value);                                                            \
    }
G_STATIC_ASSERT(sizeof(void *) == sizeof(curl_off_t));

// clang-format off
FORWARD(CURL *, curl_easy_init, (void))
FORWARD(void, curl_easy_cleanup, (CURL *easy), easy)
FORWARD(void, curl_easy_reset, (CURL *easy), easy)
FORWARD(CURLcode, curl_easy_perform, (CURL *easy), easy)
FORWARD(const char *, curl_easy_strerror, (CURLcode code), code)
FORWARD(time_t, curl_getdate, (const char *text, const time_t *unused), text, unused)
FORWARD(CURLM *, curl_multi_init, (void))
FORWARD(CURLMcode, curl_multi_cleanup, (CURLM *multi), multi)
FORWARD(CURLMcode, curl_multi_add_handle, (CURLM *multi, CURL *easy), multi, easy)
FORWARD(CURLMcode, curl_multi_remove_handle, (CURLM *multi, CURL *easy), multi, easy)
FORWARD(CURLMsg *, curl_multi_info_read, (CURLM *multi, int *left), multi, left)
FORWARD(CURLMcode, curl_multi_socket_action, (CURLM *multi, curl_socket_t fd, int events, int *running), multi, fd, events, running)
FORWARD(struct curl_slist *, curl_slist_append, (struct curl_slist *list, const char *text), list, text)
FORWARD(void, curl_slist_free_all, (struct curl_slist *list), list)
FORWARD_OPTION(CURLcode, curl_easy_getinfo, CURL, CURLINFO)
FORWARD_OPTION(CURLcode, curl_easy_setopt, CURL, CURLoption)
FORWARD_OPTION(CURLMcode, curl_multi_setopt, CURLM, CURLMoption)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
