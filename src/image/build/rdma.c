/* This host's verbs libraries, through which NCCL and perftest reach a NIC, and perftest itself. */
#include "base/text.h"
#include "image/build/parts.h"

#define VERBS_HINT "install rdma-core (apt: ibverbs-providers librdmacm1; dnf: libibverbs librdmacm)"

static bool add_by_name(ImageContents *contents, const char *name, Error **err)
{
    const char *file = contents_find_library(contents, name);
    if (!file)
        return error_set(err, "cannot find the library %s", name);
    if (!contents_add_needs(contents, file, err))
        return false;
    contents_add_library(contents, name, file);
    return true;
}

/* libibverbs loads the provider that each .driver file names, from its own folder or else as any library. */
static bool add_providers(ImageContents *contents, const char *verbs, Error **err)
{
    const char *dir = contents_parent(contents, verbs);
    int providers = 0, drivers = 0;
    for (const char *const *pattern = WORDS("libibverbs/lib*-rdmav*.so", "lib*-rdmav*.so"); *pattern;
         pattern++)
        EACH(const char, provider, contents_match(contents, dir, *pattern))
            if (contents_add_needs(contents, provider, NULL)) {
                contents_add_library(contents, strrchr(provider, '/') + 1, provider);
                providers++;
            }
    for (const char *const *prefix = WORDS("", contents_parent(contents, dir)); *prefix; prefix++)
        EACH(const char, driver, contents_match(contents, *prefix, "etc/libibverbs.d/*.driver")) {
            contents_add_copy(contents, driver, driver);
            drivers++;
        }
    return (providers && drivers) || error_set(err, "%s has no providers, so it would find no NIC", verbs);
}

bool part_add_verbs(ImageContents *contents, Error **err)
{
    if (!add_by_name(contents, "libibverbs.so.1", err) || !add_by_name(contents, "librdmacm.so.1", err))
        return error_hint(err, VERBS_HINT);
    /* NCCL opens the first of these by name. Each is a provider too. */
    for (const char *const *name = WORDS("libmlx5.so.1", "libefa.so.1"); *name; name++)
        add_by_name(contents, *name, NULL);
    return add_providers(contents, contents_find_library(contents, "libibverbs.so.1"), err) ||
           error_hint(err, VERBS_HINT);
}

bool part_add_perftest(ImageContents *contents, Error **err)
{
    Pool *pool = contents->pool;
    for (const char *const *name = WORDS("ib_write_bw", "ib_write_lat", "ib_send_bw", "ib_send_lat"); *name;
         name++) {
        const char *program = pool_keep(pool, g_find_program_in_path(*name), g_free);
        if (!program) {
            error_set(err, "%s is not in PATH", *name);
            return error_hint(err, "install the package perftest");
        }
        if (!contents_add_needs(contents, program, err))
            return false;
        contents_add_copy(contents, pool_printf(pool, "/usr/bin/%s", *name), program);
    }
    return true;
}
