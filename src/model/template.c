#include "model/template.h"

const char *const template_builtin_names[] = {
    "threads", "copy", "copies", "gpu", "device", "suite_dir", NULL
};

char *template_name_at(const char *at, const char **end)
{
    if (at[0] != '{' || at[1] != '{')
        return NULL;
    const char *name = at + 2 + strspn(at + 2, " ");
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    const char *close = name + length + strspn(name + length, " ");
    if (!length || g_ascii_isdigit(*name) || close[0] != '}' || close[1] != '}')
        return NULL;
    *end = close + 2;
    return g_strndup(name, length);
}

char *template_expand(const char *text, TemplateFill *fill, void *data)
{
    GString *out = g_string_new(NULL);
    while (*text) {
        const char *end = text + 1;
        bool escaped = *text == '\\';
        g_autofree char *name = template_name_at(text + escaped, &end);
        if (!name)
            g_string_append_c(out, *text);
        else if (escaped)
            g_string_append_len(out, text + 1, end - text - 1);
        else
            fill(out, name, data);
        text = end;
    }
    return g_string_free(out, FALSE);
}

char *template_escape(const char *text, const char *const *keep)
{
    GString *out = g_string_new(NULL);
    for (const char *end; *text; text++) {
        g_autofree char *name = template_name_at(text, &end);
        if (name && !(keep && g_strv_contains(keep, name)))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
    return g_string_free(out, FALSE);
}
