#include "image/registry/url.h"

#include "base/text.h"

#include <arpa/inet.h>

#define HOST_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:[]"

/* The length of URL's scheme and authority, or 0. One with a user name is refused: it disguises the host. */
static size_t origin_length(const char *url)
{
    size_t scheme = g_ascii_strncasecmp(url, "https://", 8) == 0  ? 8
                    : g_ascii_strncasecmp(url, "http://", 7) == 0 ? 7
                                                                  : 0;
    size_t host = strspn(url + scheme, HOST_CHARACTERS);
    return scheme && host && strchr("/?#", url[scheme + host]) ? scheme + host : 0;
}

char *url_origin(const char *url)
{
    size_t length = origin_length(url);
    if (length == 0)
        return NULL;
    char *origin = g_ascii_strdown(url, (gssize)length);
    if (g_str_has_suffix(origin, g_str_has_prefix(origin, "https") ? ":443" : ":80"))
        *strrchr(origin, ':') = '\0';
    return origin;
}

bool url_is_loopback(const char *url)
{
    g_autofree char *origin = url_origin(url);
    if (!origin)
        return false;
    char *host = strstr(origin, "://") + 3;
    if (g_str_has_prefix(host, "[::1]"))
        return true;
    host[strcspn(host, ":")] = '\0';
    struct in_addr address;
    return text_is(host, "localhost") ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

char *url_resolve(const char *base, const char *target)
{
    size_t origin = origin_length(base), kept = strcspn(base, "?#");
    if (target[strcspn(target, ":/?#")] == ':')
        kept = 0;
    else if (g_str_has_prefix(target, "//"))
        kept = strcspn(base, "/");
    else if (*target == '/')
        kept = origin;
    else if (*target != '?') {
        while (kept > origin && base[kept] != '/')
            kept--;
        return g_strdup_printf("%.*s/%s", (int)kept, base, target);
    }
    return g_strdup_printf("%.*s%s", (int)kept, base, target);
}

void url_add_query(GString *url, const char *name, const char *value)
{
    g_string_append_printf(url, "%c%s=", strchr(url->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(url, value, NULL, FALSE);
}

/* Takes a word or a quoted string from *TEXT, and the blanks around it. */
static char *take_word(const char **text, const char *stops)
{
    const char *at = *text + strspn(*text, " \t");
    GString *word = g_string_new(NULL);
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++) {
            at += *at == '\\' && at[1];
            g_string_append_c(word, *at);
        }
        at += *at == '"';
    } else {
        while (!strchr(stops, *at))
            g_string_append_c(word, *at++);
    }
    *text = at + strspn(at, " \t");
    return g_string_free(word, FALSE);
}

/* Takes NAME or NAME=VALUE from *TEXT. Returns the name in lower case; *VALUE is NULL for the first form. */
static char *take_parameter(const char **text, char **value)
{
    g_autofree char *name = take_word(text, " \t,;=");
    *value = NULL;
    if (**text == '=') {
        ++*text;
        *value = take_word(text, " \t,;");
    }
    return g_ascii_strdown(name, -1);
}

char *url_next_link(const char *field)
{
    for (const char *start, *end; (start = strchr(field, '<')) && (end = strchr(start, '>'));)
        for (field = end + 1 + strspn(end + 1, " \t"); *field == ';';) {
            field++;
            g_autofree char *value = NULL;
            g_autofree char *name = take_parameter(&field, &value);
            if (text_is(name, "rel") && value && g_ascii_strcasecmp(value, "next") == 0)
                return g_strndup(start + 1, (size_t)(end - start - 1));
        }
    return NULL;
}

GHashTable *url_challenge(const char *field, const char *scheme)
{
    GHashTable *parameters = NULL;
    while (*(field += strspn(field, " \t,;"))) {
        g_autofree char *value = NULL;
        g_autofree char *name = take_parameter(&field, &value);
        if (!value && parameters) /* the next challenge */
            break;
        if (!value && g_ascii_strcasecmp(name, scheme) == 0)
            parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        else if (parameters)
            g_hash_table_insert(parameters, g_steal_pointer(&name), g_steal_pointer(&value));
    }
    return parameters;
}
