#include "node/snapshot.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

enum { LONGEST_KEY = 1024 };

bool snapshot_starts(const char *line)
{
    return g_str_has_prefix(line, SNAPSHOT_START) && g_ascii_isdigit(line[strlen(SNAPSHOT_START)]);
}

bool snapshot_ends(const char *line)
{
    if (!g_str_has_prefix(line, SNAPSHOT_END))
        return false;
    line += strlen(SNAPSHOT_END);
    line += strspn(line, " \t");
    return !*line || *line == '\n';
}

static char *line_after(char *text)
{
    text = strchrnul(text, '\n');
    return *text ? text + 1 : text;
}

/* Cuts off the line that starts at TEXT, without its last blanks, and returns the next. */
static char *cut_line(char *text)
{
    char *end = strchrnul(text, '\n'), *next = *end ? end + 1 : end;
    while (end > text && g_ascii_isspace(end[-1]))
        end--;
    *end = '\0';
    return next;
}

/* Joins the lines from TEXT on that start with a bar into ITEM's text, and returns what follows them. */
static char *join_lines(SnapshotItem *item, char *text)
{
    char *start = text, *out = text;
    for (; *text == '|' || *text == '\n';) {
        char *next = line_after(text);
        if (*text == '|') { /* and not a blank line that an editor added */
            text += text[1] == ' ' ? 2 : 1;
            out = (char *)memmove(out, text, (size_t)(next - text)) + (next - text);
        }
        text = next;
    }
    if (out > start) {
        out[out[-1] == '\n' ? -1 : 0] = '\0';
        item->text = start;
    }
    return text;
}

static bool read_item(Snapshot *snapshot, char *line, SnapshotItem *item)
{
    static const char *const names[] = ITEM_STATE_NAMES;
    size_t word = strcspn(line, " ");
    *item = (SnapshotItem){ .text = "" };
    while (item->state < ITEM_STATE_COUNT &&
           (strlen(names[item->state]) != word || strncmp(names[item->state], line, word) != 0))
        item->state++;
    if (item->state == ITEM_STATE_COUNT || !line[word])
        return false;
    char *key = line + word + 1, *sign = strchr(key, '=');
    if (sign) {
        item->text = sign + 1 + (sign[1] == ' ');
        sign[sign > key && sign[-1] == ' ' ? -1 : 0] = '\0';
    }
    item->key = strchr(key, '\\') && !g_str_has_suffix(key, "\\")
                    ? pool_keep(snapshot->pool, g_strcompress(key), g_free)
                    : key;
    return true;
}

/* A slash sorts first, so that all that is below a directory stands together. */
static int compare_keys(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (*a == '/' ? 1 : 2 * (unsigned char)*a) - (*b == '/' ? 1 : 2 * (unsigned char)*b);
}

static int by_key(const void *a, const void *b)
{
    return compare_keys(((const SnapshotItem *)a)->key, ((const SnapshotItem *)b)->key);
}

Snapshot *snapshot_new(void)
{
    Pool *pool = pool_new();
    Snapshot *snapshot = pool_alloc(pool, sizeof *snapshot);
    *snapshot = (Snapshot){ .items = pool_values(pool, sizeof(SnapshotItem)), .pool = pool };
    return snapshot;
}

void snapshot_add(Snapshot *snapshot, const char *text, const char *key_format, ...)
{
    SnapshotItem item = { pool_keep(snapshot->pool, FORMAT_ARGUMENTS(key_format), g_free),
                          pool_text(snapshot->pool, text), ITEM_READ };
    g_array_append_val(snapshot->items, item);
}

void snapshot_sort(Snapshot *snapshot)
{
    g_array_sort(snapshot->items, by_key);
}

Snapshot *snapshot_parse(char *text, Error **err)
{
    g_autoptr(Snapshot) snapshot = snapshot_new();
    pool_keep(snapshot->pool, text, g_free);
    while (*text && !snapshot_starts(text))
        text = line_after(text);
    if (!*text) {
        error_set(err, "it holds no snapshot");
        return NULL;
    }
    char *line = text, *name;
    text = cut_line(text);
    guint64 format = g_ascii_strtoull(line + strlen(SNAPSHOT_START), &name, 10);
    if (format != SNAPSHOT_FORMAT) {
        error_set(err, "it is a snapshot of format %" G_GUINT64_FORMAT ", and this release reads format %d",
                  format, SNAPSHOT_FORMAT);
        error_hint(err, "judge it with the release that took it");
        return NULL;
    }
    while (*text && !snapshot_starts(text) && !(snapshot->whole = snapshot_ends(text))) {
        SnapshotItem item;
        text = cut_line(line = text);
        if (!read_item(snapshot, line, &item))
            continue;
        text = join_lines(&item, text);
        g_array_append_val(snapshot->items, item);
    }
    snapshot_sort(snapshot);
    /* Two dates mean that one snapshot was cut off, and ran into the next. */
    snapshot->whole &= snapshot_items(snapshot, KEY_DATE)->len <= 1;
    snapshot->name = *g_strchug(name) ? name : snapshot_text(snapshot, "/proc/sys/kernel/hostname");
    return g_steal_pointer(&snapshot);
}

void snapshot_free(Snapshot *snapshot)
{
    if (snapshot)
        pool_free(snapshot->pool);
}

/* The index of the first item whose key is KEY, or comes after it. */
static guint find(const Snapshot *snapshot, const char *key)
{
    guint low = 0, high = snapshot->items->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (compare_keys(g_array_index(snapshot->items, SnapshotItem, middle).key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static SnapshotItem item_of(const Snapshot *snapshot, const char *key)
{
    guint at = snapshot ? find(snapshot, key) : 0;
    if (snapshot && at < snapshot->items->len &&
        text_is(g_array_index(snapshot->items, SnapshotItem, at).key, key))
        return g_array_index(snapshot->items, SnapshotItem, at);
    return (SnapshotItem){ "", "", ITEM_ABSENT };
}

#define FORMAT_KEY(key, last)                                                                                \
    char key[LONGEST_KEY];                                                                                   \
    va_list arguments;                                                                                       \
    va_start(arguments, last);                                                                               \
    vsnprintf(key, sizeof key - 1, last, arguments);                                                         \
    va_end(arguments)

SnapshotItem snapshot_item(const Snapshot *snapshot, const char *format, ...)
{
    FORMAT_KEY(key, format);
    return item_of(snapshot, key);
}

const char *snapshot_text(const Snapshot *snapshot, const char *format, ...)
{
    FORMAT_KEY(key, format);
    SnapshotItem item = item_of(snapshot, key);
    return item.state == ITEM_READ ? item.text : NULL;
}

double snapshot_leading_number(const char *text)
{
    double number = text && g_ascii_isdigit(text[*text == '-']) ? g_ascii_strtod(text, NULL) : NAN;
    return isfinite(number) ? number : NAN;
}

double snapshot_number(const Snapshot *snapshot, const char *format, ...)
{
    FORMAT_KEY(key, format);
    SnapshotItem item = item_of(snapshot, key);
    return item.state == ITEM_READ ? snapshot_leading_number(item.text) : NAN;
}

GPtrArray *snapshot_items(const Snapshot *snapshot, const char *prefix)
{
    GPtrArray *items = pool_array(snapshot->pool);
    for (guint at = find(snapshot, prefix); at < snapshot->items->len; at++) {
        SnapshotItem *item = &g_array_index(snapshot->items, SnapshotItem, at);
        if (!g_str_has_prefix(item->key, prefix))
            break;
        g_ptr_array_add(items, item);
    }
    return items;
}

GPtrArray *snapshot_list(const Snapshot *snapshot, const char *format, ...)
{
    if (!snapshot)
        return NULL;
    FORMAT_KEY(prefix, format);
    size_t skipped = g_strlcat(prefix, "/", sizeof prefix);
    GPtrArray *names = pool_array(snapshot->pool);
    const char *last = NULL;
    EACH(const SnapshotItem, item, snapshot_items(snapshot, prefix)) {
        const char *name = item->key + skipped;
        size_t length = strcspn(name, "/");
        if (!last || strncmp(last, name, length) != 0 || last[length])
            g_ptr_array_add(names,
                            (void *)(last = pool_keep(snapshot->pool, g_strndup(name, length), g_free)));
    }
    return names;
}

const char *snapshot_field(const Snapshot *snapshot, const char *key, const char *name)
{
    char *value = text_field(snapshot_text(snapshot, "%s", key), name, ':');
    return value ? pool_keep(snapshot->pool, value, g_free) : NULL;
}
