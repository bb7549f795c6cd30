#include "suite/builtin.h"

#include "base/text.h"

const Embedded *builtin_find(const Embedded *table, const char *name, const char *kind, const char *advice,
                             Error **err)
{
    g_autoptr(GPtrArray) names = words_new();
    for (const Embedded *file = table; file->name; file++) {
        if (g_ascii_strcasecmp(file->name, name) == 0)
            return file;
        words_add(names, file->name, NULL);
    }
    g_autofree char *hint = text_suggest(name, words_end(names), advice);
    error_set(err, "there is no %s named '%s'", kind, name);
    error_hint(err, "%s", hint);
    return NULL;
}

const Embedded *builtin_suite_find(const char *name, Error **err)
{
    return builtin_find(builtin_suites, name, "file or built-in suite",
                        "check the path, or use a built-in suite", err);
}
