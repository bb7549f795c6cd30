#include "check/saved/hosts.h"

#include "base/hostlist.h"
#include "check/saved/forms.h"
#include "check/saved/peel.h"
#include "check/saved/prompts.h"
#include "readers/prefixes.h"

enum { LONGEST_NAME = 65536 }; /* long enough for a list of hosts */

typedef struct {
    GPtrArray *origins;
    GHashTable *by_name; /* to the index in ORIGINS */
    /* Of guint: the index in ORIGINS for each line, up to the last line that had a prefix. */
    GArray *of_line;
    long *room;
    guint heading, prompt; /* the indexes for the open block and the last prompt, or 0 */
    /* In a block of "HOST: ERROR" lines, for which dshbak has mistaken the launcher for a host. */
    bool in_complaints;
    bool in_json;    /* the block is a result of Ansible's */
    bool has_stdout; /* that result has already given its output */
} Sorter;

static void origin_free(Origin *origin)
{
    g_free(origin->name);
    g_string_free(origin->text, TRUE);
    g_array_unref(origin->places);
    if (origin->members)
        g_ptr_array_unref(origin->members);
    g_free(origin);
}

static guint find_origin(Sorter *sorter, OriginKind kind, const char *name, size_t length)
{
    char key[LONGEST_NAME + 2];
    length = MIN(length, LONGEST_NAME);
    key[0] = (char)('0' + kind);
    *(char *)mempcpy(key + 1, name, length) = '\0';
    void *index;
    if (g_hash_table_lookup_extended(sorter->by_name, key, NULL, &index))
        return GPOINTER_TO_UINT(index);
    Origin *origin = g_new(Origin, 1);
    *origin = (Origin){ kind, length ? g_strndup(name, length) : NULL, g_string_new(NULL),
                        g_array_new(FALSE, FALSE, sizeof(guint)) };
    g_hash_table_insert(sorter->by_name, g_strdup(key), GUINT_TO_POINTER(sorter->origins->len));
    g_ptr_array_add(sorter->origins, origin);
    return sorter->origins->len - 1;
}

/* Returns the origin for a host or a list of hosts. clush -bL names a different list on each line, so a
 * host's lines stay in order only if each is copied to that host at once. */
static guint find_hosts(Sorter *sorter, const char *names, size_t length)
{
    enum { COST_OF_HOST = 64 };
    if (!memchr(names, '[', length) && !memchr(names, ',', length))
        return find_origin(sorter, ORIGIN_HOST, names, length);
    guint index = find_origin(sorter, ORIGIN_LIST, names, length);
    Origin *list = sorter->origins->pdata[index];
    if (list->members || *sorter->room < 0)
        return index;
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *hosts = hostlist_expand(list->name, pool, NULL);
    if (!hosts) /* a malformed or huge list is taken as one name */
        g_ptr_array_add(hosts = pool_array(pool), list->name);
    list->members = g_ptr_array_new();
    EACH(const char, host, hosts) {
        guint known = sorter->origins->len, member = find_origin(sorter, ORIGIN_HOST, host, strlen(host));
        g_ptr_array_add(list->members, sorter->origins->pdata[member]);
        *sorter->room -= member == known ? 16 * COST_OF_HOST : COST_OF_HOST;
    }
    return index;
}

/* If a line has two prefixes, a host's wins over a rank's or a pod's, whichever comes first. */
static void note_prefix(void *data, size_t line, const char *name, bool host)
{
    Sorter *sorter = data;
    if (line >= sorter->of_line->len)
        g_array_set_size(sorter->of_line, (guint)line + 1);
    guint *index = &g_array_index(sorter->of_line, guint, line);
    if (host || !*index)
        *index = host ? find_hosts(sorter, name, strlen(name))
                      : find_origin(sorter, ORIGIN_TASK, name, strlen(name));
}

static guint hosts_at(Sorter *sorter, const char *name)
{
    size_t length = strspn(name, HOST_CHARACTERS "[],");
    length -= length && name[length - 1] == ']' && !memchr(name, '[', length);
    return length ? find_hosts(sorter, name, length) : 0;
}

/* "pdsh@login: gpu7: ssh exited with exit code 255" or "clush: gpu7: exited with exit code 9". */
static guint read_complaint(Sorter *sorter, char *line)
{
    char *host = *line == 'p'   ? prefix_after_shape(line, "pdsh*")
                 : *line == 'c' ? prefix_after_shape(line, "clush:")
                                : NULL;
    if (!host || host[-1] != ':' || *host++ != ' ' || host[strspn(host, HOST_CHARACTERS "[],")] != ':')
        return 0;
    return hosts_at(sorter, host);
}

/* The host of a heading, or 0. Ansible writes "gpu7 | CHANGED | rc=0 >>", or in a playbook "ok: [gpu7] => {",
 * and pssh "[1] 12:00:01 [SUCCESS] gpu7". */
static guint read_heading(Sorter *sorter, char *line)
{
    size_t length;
    const char *name = *line == '-' ? prefix_heading(line, &length) : NULL, *word;
    if (name)
        return hosts_at(sorter, name);
    if (*line == '[' && (name = prefix_after_shape(line, "[#] 99:99:99 [aaaaaaa] ")))
        return hosts_at(sorter, name[strcspn(name, "@ \n")] == '@' ? strchr(name, '@') + 1 : name);
    if ((word = line_start_among(line, WORDS("ok: [", "changed: [", "fatal: ["))))
        return strchrnul(line, '\n')[-1] == '{' || *word == 'f' ? hosts_at(sorter, line + strlen(word)) : 0;
    word = line + strcspn(line, " \n");
    return line_start_among(word, WORDS(" | CHANGED", " | SUCCESS", " | FAILED", " | UNREACHABLE"))
               ? hosts_at(sorter, line)
               : 0;
}

static void append_lines(Origin *origin, const char *text, const char *end, guint place)
{
    for (const char *next; text < end; text = next) {
        next = MIN(paste_next_line(text), end);
        g_string_append_len(origin->text, text, next - text);
        if (next[-1] != '\n')
            g_string_append_c(origin->text, '\n');
        g_array_append_val(origin->places, place);
    }
}

static void add_lines(Sorter *sorter, Origin *origin, const char *text, const char *end, guint place)
{
    if (origin->kind != ORIGIN_LIST)
        append_lines(origin, text, end, place);
    *sorter->room -= (long)array_length(origin->members) * (end - text + (long)sizeof place);
    if (*sorter->room >= 0)
        EACH(Origin, member, origin->members)
            append_lines(member, text, end, place);
}

/* Ansible gives the output as "stdout" or "msg", and again as a list of lines. The rest is about itself. */
static void add_json_line(Sorter *sorter, Origin *origin, const char *line, const char *end, guint place)
{
    line += strspn(line, " ");
    const char *key = line_start_among(line, WORDS("\"stdout\": ", "\"stderr\": ", "\"msg\": "));
    size_t length = (size_t)(end - line);
    const char *colon = memmem(line, length, "\": ", strlen("\": "));
    bool member = colon && colon[-1] != '\\';
    if (!key && member && memmem(line, (size_t)(colon - line), "stdout", strlen("stdout")) && colon[3] == '"')
        line = colon + strlen("\": ");
    else if (key)
        line += strlen(key);
    else if (member || sorter->has_stdout)
        return;
    json_auto_t *value =
        *line == '"' ? json_loadb(line, (size_t)(end - line), JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL)
                     : NULL;
    g_autofree char *plain =
        value ? text_printable(json_string_value(value), json_string_length(value)) : NULL;
    g_autofree char *text = plain ? g_strconcat(plain, "\n", NULL) : NULL;
    if (text)
        add_lines(sorter, origin, text, strchr(text, '\0'), place);
    sorter->has_stdout |= text && member && strchr(plain, '\n');
}

/* With -o, Ansible puts all of the output on the heading's line. */
static void add_heading(Sorter *sorter, Origin *origin, const char *line, const char *end, guint place)
{
    const char *mark = memmem(line, (size_t)(end - line), " (stdout) ", strlen(" (stdout) "));
    add_lines(sorter, origin, line, mark ?: end, place);
    if (!mark)
        return;
    g_autofree char *escaped =
        g_strndup(mark + strlen(" (stdout) "), (size_t)(end - mark) - strlen(" (stdout) "));
    g_autofree char *text = text_replace(escaped, "\\\\n| \\(stderr\\) ", "\n");
    add_lines(sorter, origin, text, strchr(text, '\0'), place);
}

/* The origin of a LINE that had no prefix. Sets HEADING if it opens a block. */
static guint follow(Sorter *sorter, char *line, bool *heading)
{
    Prompt prompt;
    if (g_str_has_prefix(line, HEADING_RULE) &&
        line_start_among(paste_next_line(line), WORDS("pdsh@", "clush\n"))) {
        sorter->heading = 0;
        *heading = sorter->in_complaints = true;
        return 0;
    }
    if (sorter->in_complaints && prefix_after_shape(line, "@: "))
        return hosts_at(sorter, line);
    sorter->in_complaints = false;
    guint index = read_heading(sorter, line);
    const char *text = line + strspn(line, " \t");
    if ((*heading = index)) {
        sorter->heading = index;
        sorter->in_json = *line != '-' && strchrnul(line, '\n')[-1] == '{';
        sorter->has_stdout = false;
    } else if (!sorter->in_json && prompt_read(text, &prompt)) {
        sorter->heading = 0;
        if (*prompt.host)
            sorter->prompt = find_origin(sorter, ORIGIN_PROMPT, prompt.host, strlen(prompt.host));
    } else if (line_is_fence(text) || (sorter->in_json && *line == '}') ||
               line_start_among(line, WORDS("PLAY ", "TASK ["))) {
        sorter->heading = 0;
        sorter->in_json = false;
    }
    return read_complaint(sorter, line) ?: sorter->heading ?: sorter->prompt;
}

/* Erases a prompt whose command was a launcher. Its output goes to other origins, so this one must not report
 * that the command printed nothing. */
static void blank_prompt(Origin *origin, gsize start)
{
    char *line = origin->text->str + start;
    memset(line, ' ', strcspn(line, "\n"));
    *line = '$';
}

static void deal_lines(Sorter *sorter, char *text, guint place)
{
    guint number = 0, skipped = 0;
    Origin *asker = NULL; /* the origin of the last prompt, which is at the offset ASKED in its text */
    gsize asked = 0;
    for (char *line = text, *end; *line; line = end, number++, place++) {
        end = line + (paste_next_line(line) - line);
        bool heading = false;
        guint index = number < sorter->of_line->len ? g_array_index(sorter->of_line, guint, number) : 0;
        if (skipped && skipped--)
            continue;
        bool prefixed = index;
        index = index ?: follow(sorter, line, &heading);
        Origin *origin = sorter->origins->pdata[index];
        Prompt prompt;
        if (asker && origin != asker && (prefixed || heading))
            blank_prompt(g_steal_pointer(&asker), asked);
        if (!prefixed && !heading && !sorter->in_json && origin->kind != ORIGIN_LIST &&
            prompt_read(line + strspn(line, " \t"), &prompt)) {
            asker = origin;
            asked = origin->text->len;
        }
        if (heading && *line == '-')
            skipped = 2; /* the names, and the second rule */
        else if (heading)
            add_heading(sorter, origin, line, end, place);
        else if (sorter->in_json && !prefixed)
            add_json_line(sorter, origin, line, end, place);
        else
            add_lines(sorter, origin, line, end, place);
    }
}

/* Whether any line is a heading or a launcher's error, or the prompts name two hosts. The prompts of just one
 * host add nothing to the file's name. */
static bool names_hosts(Sorter *sorter, char *text)
{
    guint first = 0;
    for (char *line = text; *line; line += paste_next_line(line) - line) {
        bool heading = false;
        guint index = follow(sorter, line, &heading);
        if (index && (index != sorter->prompt || (first && first != index)))
            return true;
        first = first ?: index;
    }
    return false;
}

GPtrArray *hosts_split(char *text, long line, long *room)
{
    g_autoptr(GPtrArray) origins = g_ptr_array_new_with_free_func((GDestroyNotify)origin_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) of_line = g_array_new(FALSE, TRUE, sizeof(guint));
    Sorter sorter = { origins, by_name, of_line, room };
    find_origin(&sorter, ORIGIN_UNKNOWN, "", 0);
    if (!peel_prefixes(text, note_prefix, &sorter) && !names_hosts(&sorter, text))
        return NULL;
    sorter = (Sorter){ origins, by_name, of_line, room };
    deal_lines(&sorter, text, (guint)line);
    Origin *prompted = NULL;
    guint prompts = 0;
    EACH(Origin, origin, origins)
        if (origin->kind == ORIGIN_PROMPT && ++prompts)
            prompted = origin;
    if (prompts == 1)
        prompted->kind = ORIGIN_UNKNOWN;
    return g_steal_pointer(&origins);
}
