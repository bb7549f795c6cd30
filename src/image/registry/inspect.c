#include "image/registry/inspect.h"

#include "base/text.h"

enum { NEWEST_TAGS = 10 };

void inspection_clear(Inspection *inspection)
{
    g_free(inspection->digest);
    image_config_clear(&inspection->config);
    g_strfreev(inspection->newest_tags);
}

static void suggest_tags(Registry *registry, Inspection *found, Error **err)
{
    g_autoptr(GPtrArray) tags = NULL;
    g_autoptr(Error) cause = NULL;
    if (registry_tags(registry, &tags, &cause) != REGISTRY_OK) {
        error_hint(err, "its tags cannot be listed: %s", cause->message);
        return;
    }
    guint count = found->tag_count = tags->len;
    g_ptr_array_set_size(tags, (int)MIN(count, NEWEST_TAGS));
    found->newest_tags = g_strdupv((char **)words_end(tags));
    g_autofree char *list = g_strjoinv(", ", found->newest_tags);
    if (count > NEWEST_TAGS)
        error_hint(err, "the newest of its %u tags are %s", count, list);
    else
        error_hint(err, "%s%s", count ? "its tags, newest first, are " : "it has no tags", list);
}

bool registry_inspect(Registry *registry, const char *platform, Inspection *found, Error **err)
{
    found->status = registry_digest(registry, &found->digest, err);
    if (found->status == REGISTRY_NO_IMAGE) {
        suggest_tags(registry, found, err);
    } else if (found->status == REGISTRY_OK && platform) {
        found->status = registry_config(registry, platform, &found->config, err);
        found->has_config = found->status == REGISTRY_OK;
    }
    return found->status == REGISTRY_OK;
}
