#include "model/names.h"

#include "base/text.h"

#define GAP "..."

const char *names_list(const GPtrArray *names, guint most, Pool *pool)
{
    GString *text = g_string_new(NULL);
    guint shown = names->len > most ? most - 1 : names->len;
    for (guint i = 0; i < shown; i++)
        g_string_append_printf(text, "%s%s",
                               i == 0                ? ""
                               : i + 1 == names->len ? " and "
                                                     : ", ",
                               (const char *)names->pdata[i]);
    if (shown < names->len)
        g_string_append_printf(text, " and %u more", names->len - shown);
    return pool_keep(pool, g_string_free(text, FALSE), g_free);
}

size_t names_shared_start(const char *name, const char *other)
{
    size_t same = 0;
    while (name[same] && name[same] == other[same])
        same++;
    return name[same] == other[same] ? 0 : same;
}

char *name_shorten(const char *name, size_t width, size_t differs_at)
{
    g_autofree char *line = text_excerpt(name, strlen(name));
    glong length = g_utf8_strlen(line, -1), room = (glong)width - (glong)strlen(GAP);
    if (length <= (glong)width || room < (glong)strlen(GAP) * 3)
        return text_excerpt(line, width);
    glong head = room / 3, tail = room - head, start = length - tail,
          differs = g_utf8_strlen(line, (gssize)MIN(differs_at, strlen(line)));
    if (differs >= head && differs < start) {
        if (differs < room)
            return text_excerpt(line, width);
        start = differs - tail / 3;
    }
    g_autofree char *front = g_utf8_substring(line, 0, head),
                    *rest = text_excerpt(g_utf8_offset_to_pointer(line, start), (size_t)tail);
    return g_strconcat(front, GAP, rest, NULL);
}
