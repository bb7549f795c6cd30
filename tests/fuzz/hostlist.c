/* Host lists, as a user or Slurm writes them. */
#include "base/hostlist.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Error) err = NULL;
    const GPtrArray *names = hostlist_expand(text, pool, &err);
    g_assert_true(names ? !err && names->len && names->len <= HOSTLIST_MOST_NAMES : err != NULL);
    EACH(const char, name, names)
        g_assert_true(*name && strlen(name) <= HOSTLIST_LONGEST_NAME && !strpbrk(name, "[], \n"));
    return 0;
}
