#include "engine/kubernetes/draft.h"

/* Doubles each $, because the kubelet would expand $(NAME) and turn $$ into $. */
static json_t *verbatim(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "$", 0);
    g_autofree char *doubled = g_strjoinv("$$", parts);
    return json_text(doubled);
}

json_t *verbatim_words(const char *const *words)
{
    json_t *array = json_array();
    for (; words && *words; words++)
        json_array_append_new(array, verbatim(*words));
    return array;
}

void add_variable(json_t *env, const char *name, const char *value)
{
    json_array_append_new(env, json_pack("{ss so}", "name", name, "value", verbatim(value)));
}
