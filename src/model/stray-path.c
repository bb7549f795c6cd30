#include "model/stray-path.h"

#include "base/text.h"

/* A word that is no option, absolute path or placeholder, and that the shell does not write to. */
#define RELATIVE_WORD "(?<![^\\s'\"=<(;&|])(?<!>\\s)(?<!>\\s['\"])[\\w.][\\w./+@-]*(?![^\\s'\"<>);&|,])"

static char *find_in(const char *text, const Suite *suite, const Workload *workload, const char *output)
{
    g_autoptr(GRegex) regex = g_regex_new(RELATIVE_WORD, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text ?: "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0),
                        *path = g_build_filename(suite->dir, word, NULL);
        const char *name = g_str_has_prefix(word, "./") ? word + 2 : word;
        /* Unless OUTPUT mentions it, a bare word such as `test` is more likely a program than a folder of
         * that name. */
        bool likely = output ? strstr(output, name) != NULL : strpbrk(word, "./") != NULL;
        if (likely && name[strspn(name, "./")] && !json_object_get(workload->files, name) &&
            g_file_test(path, G_FILE_TEST_EXISTS))
            return g_strdup(name);
        g_autofree char *module = g_strconcat(path, ".py", NULL); /* as in python3 -m bench */
        if (likely && output && strstr(output, "No module named") && g_file_test(module, G_FILE_TEST_EXISTS))
            return g_strconcat(name, ".py", NULL);
    }
    return NULL;
}

char *stray_path_find(const Suite *suite, const Workload *workload, const char *output)
{
    if (workload->workdir || (!output && (workload->image || workload->prepare)))
        return NULL;
    const char *script = workload->command.script;
    if (script && g_regex_match_simple("(^|[\\s;&(])cd\\s|\\{\\{ *suite_dir", script, 0, 0) && !output)
        return NULL;
    g_autoptr(GPtrArray) texts = words_new();
    words_extend(texts, WORDS(script));
    words_extend(texts, WORDS(workload->prepare));
    /* A program that is named by its path is looked for beside the suite already. */
    words_extend(texts,
                 workload->command.argv && *workload->command.argv ? workload->command.argv + 1 : NULL);
    words_extend(texts, workload->args);
    char *found = NULL;
    EACH(const char, text, texts)
        found = found ?: find_in(text, suite, workload, output);
    return found;
}

char *stray_path_hint(const char *path)
{
    return g_strdup_printf(
        "each attempt runs in a new, empty directory, and %s is beside the suite: add `workdir: .` "
        "to the workload, or write {{suite_dir}}/%s; in a container, mount it",
        path, path);
}
