#include "image/registry/trust.h"

#include "base/os/bundle.h"

#include <string.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/etc/ssl/certs"

static const char *const system_files[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* RHEL and its rebuilds, Fedora */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* their older name for it */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    "/etc/ssl/cert.pem",                                 /* OpenSSL's own default */
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* The host's libcurl knows where the system keeps its certificate authorities. The portable build's has to
 * search. */
static const char *system_file(void)
{
    for (size_t i = 0; BUNDLED && i < G_N_ELEMENTS(system_files); i++)
        if (access(system_files[i], R_OK) == 0)
            return system_files[i];
    return NULL;
}

/* The authority that podman or docker has been told to trust for ORIGIN, or NULL. */
static char *engines_file(const char *origin)
{
    g_autofree char *own = g_build_filename(g_get_home_dir(), ".config/containers", NULL);
    const char *dirs[] = { own, "/etc/containers", "/etc/docker" };
    for (size_t i = 0; i < G_N_ELEMENTS(dirs); i++) {
        g_autofree char *path =
            g_build_filename(dirs[i], "certs.d", strstr(origin, "://") + 3, "ca.crt", NULL);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* The default paths in the portable build's libcurl do not exist, so they are replaced even if VALUE is
 * NULL. */
static void replace_default(CURL *curl, CURLoption option, const char *value)
{
    if (value || BUNDLED)
        curl_easy_setopt(curl, option, value);
}

void trust_configure(CURL *curl, const char *origin)
{
    g_autofree char *private = engines_file(origin);
    const char *file = variable("SSL_CERT_FILE") ?: variable("CURL_CA_BUNDLE") ?: system_file(),
               *folder = variable("SSL_CERT_DIR") ?: (BUNDLED ? SYSTEM_FOLDER : NULL);
    replace_default(curl, CURLOPT_CAINFO, private ?: file);
    replace_default(curl, CURLOPT_CAPATH, folder);
    replace_default(curl, CURLOPT_PROXY_CAINFO, file);
    replace_default(curl, CURLOPT_PROXY_CAPATH, folder);
}
