#include "readers/sources.h"

#include "base/text.h"
#include "readers/prefixes.h"

enum { MOST_SOURCES = 100000, LONGEST_NAME = 200 };

typedef struct {
    GPtrArray *sources;
    GHashTable *by_name; /* from a name to its index in SOURCES */
    /* Of guint: the index in SOURCES for each line, up to the last line that has a name. */
    GArray *of_line;
} Splitter;

static void source_free(LogSource *source)
{
    g_free(source->name);
    g_string_free(source->text, TRUE);
    g_array_unref(source->places);
    g_free(source);
}

static guint add_source(Splitter *splitter, const char *name, bool host)
{
    LogSource *source = g_new(LogSource, 1);
    *source =
        (LogSource){ g_strdup(name), host, g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(guint)) };
    if (name)
        g_hash_table_insert(splitter->by_name, source->name, GUINT_TO_POINTER(splitter->sources->len));
    g_ptr_array_add(splitter->sources, source);
    return splitter->sources->len - 1;
}

static guint find_source(Splitter *splitter, const char *name, bool host)
{
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(splitter->by_name, name));
    return index || splitter->sources->len > MOST_SOURCES ? index : add_source(splitter, name, host);
}

static void note_prefix(void *data, size_t line, const char *prefix, size_t length)
{
    Splitter *splitter = data;
    char copy[LONGEST_NAME];
    bool host = false;
    if (line < splitter->of_line->len || length >= sizeof copy)
        return; /* The outermost name counts. */
    *(char *)mempcpy(copy, prefix, length) = '\0';
    const char *name = prefix_name(copy, &host);
    if (!name)
        return;
    g_array_set_size(splitter->of_line, (guint)line + 1);
    g_array_index(splitter->of_line, guint, line) = find_source(splitter, name, host);
}

/* Returns 0 unless LINE starts a heading. */
static guint read_heading(Splitter *splitter, const char *line)
{
    size_t length;
    const char *name = prefix_heading(line, &length);
    if (!name || length >= LONGEST_NAME)
        return 0;
    g_autofree char *hosts = g_strndup(name, length);
    return find_source(splitter, hosts, true);
}

static void deal_lines(Splitter *splitter, const char *text)
{
    guint number = 0, heading = 0;
    for (const char *line = text, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += !!*end;
        heading = (*line == '-' ? read_heading(splitter, line) : 0) ?: heading;
        guint index = heading
                          ?: number < splitter->of_line->len ? g_array_index(splitter->of_line, guint, number)
                                                             : 0;
        LogSource *source = splitter->sources->pdata[index];
        g_string_append_len(source->text, line, end - line);
        number++;
        g_array_append_val(source->places, number);
    }
}

char *sources_split(const char *bytes, size_t size, GPtrArray **sources)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) of_line = g_array_new(FALSE, TRUE, sizeof(guint));
    Splitter splitter = { found, by_name, of_line };
    add_source(&splitter, NULL, false);
    char *text = log_clean(bytes, size, note_prefix, &splitter);
    if (text && (found->len > 1 || strstr(text, HEADING_RULE "\n")))
        deal_lines(&splitter, text);
    *sources = text && found->len > 1 ? g_steal_pointer(&found) : NULL;
    return text;
}
