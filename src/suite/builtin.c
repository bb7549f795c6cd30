#include "suite/builtin.h"

#include "base/text.h"

const Embedded *builtin_suite_find(const char *name, Error **err)
{
    g_autoptr(GPtrArray) names = words_new();
    for (const Embedded *suite = builtin_suites; suite->name; suite++) {
        if (g_ascii_strcasecmp(suite->name, name) == 0)
            return suite;
        words_add(names, suite->name, NULL);
    }
    g_autofree char *hint = text_suggest(name, words_end(names), "check the path, or use a built-in suite");
    error_set(err, "there is no file or built-in suite named '%s'", name);
    error_hint(err, "%s", hint);
    return NULL;
}
