/* Image names, tags, URLs and header fields: all the text that a user or a registry hands to image/. */
#include "base/text.h"
#include "image/reference.h"
#include "image/registry/url.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(Reference) reference = reference_parse(text, NULL);
    if (reference) {
        g_autofree char *name = reference_format(reference);
        g_autoptr(Reference) again = reference_parse(name, NULL);
        g_assert_cmpstr(again->registry, ==, reference->registry);
        g_assert_cmpstr(again->repository, ==, reference->repository);
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GPtrArray) tags = words_new();
    words_extend(tags, (const char *const *)lines);
    reference_sort_tags(tags);

    GHashTable *challenge = url_challenge(text, "Bearer");
    if (challenge)
        g_hash_table_unref(challenge);
    g_autofree char *origin = url_origin(text);
    g_assert_true(origin || !url_is_loopback(text));
    g_free(url_next_link(text));
    g_free(url_resolve("https://example.org/v2/a?b", text));
    if (origin)
        g_free(url_resolve(text, "a"));
    return 0;
}
