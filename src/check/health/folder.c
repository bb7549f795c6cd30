#include "check/health/folder.h"

#include <math.h>
#include <string.h>

GPtrArray *folders_in(const Snapshot *snapshot, const char *format, ...)
{
    if (!snapshot)
        return NULL;
    g_autofree char *path = FORMAT_ARGUMENTS(format);
    g_autofree char *prefix = g_strconcat(path, "/", NULL);
    size_t skipped = strlen(prefix);
    GPtrArray *folders = pool_array(snapshot->pool);
    Folder *last = NULL;
    EACH(const SnapshotItem, item, snapshot_items(snapshot, prefix)) {
        const char *name = item->key + skipped, *slash = strchr(name, '/');
        if (!slash)
            continue;
        size_t length = (size_t)(slash - name);
        if (!last || strncmp(last->name, name, length) != 0 || last->name[length]) {
            last = pool_alloc(snapshot->pool, sizeof *last + length + 1);
            *last = (Folder){ memcpy(last + 1, name, length), item, 0, skipped + length + 1 };
            g_ptr_array_add(folders, last);
        }
        last->count++;
    }
    return folders;
}

SnapshotItem folder_item(const Folder *folder, const char *file)
{
    for (guint i = 0; folder && i < folder->count; i++) {
        const char *name = folder->items[i].key + folder->skipped;
        if (*name == *file && strcmp(name, file) == 0)
            return folder->items[i];
    }
    return (SnapshotItem){ "", "", ITEM_ABSENT };
}

const char *folder_text(const Folder *folder, const char *file)
{
    SnapshotItem item = folder_item(folder, file);
    return item.state == ITEM_READ ? item.text : NULL;
}

double folder_number(const Folder *folder, const char *file)
{
    return snapshot_leading_number(folder_text(folder, file));
}

const char *folder_link(const Folder *folder, const char *link)
{
    const char *target = folder_text(folder, link);
    return target ? basename(target) : NULL;
}
