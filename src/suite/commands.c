#include "suite/commands.h"

#include "base/text.h"
#include "suite/load.h"
#include "suite/shapes.h"

/* Returns TEXT, in POOL, with its braces escaped for use in a suite. Returns NULL if it is not UTF-8. */
static const char *escape(const char *text, const Overrides *overrides, Pool *pool)
{
    return g_utf8_validate(text, -1, NULL) ? pool_keep(pool, overrides_escape(overrides, text), g_free)
                                           : NULL;
}

static const char *name_of_program(const char *path, Pool *pool)
{
    char *base = pool_keep(pool, g_path_get_basename(path), g_free);
    g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-", '_');
    return strlen(base) < 90 && g_regex_match_simple(NAME_PATTERN, base, 0, 0) ? base : "command";
}

/* Takes ownership of COMMAND. */
static json_t *workload_tree(json_t *command, const Overrides *overrides)
{
    return json_pack("{so so}", "command", command, overrides->image ? "image" : "workdir",
                     json_text(overrides->image ?: "."));
}

static Suite *read_tree(const json_t *tree, const Overrides *overrides, Problems *problems)
{
    g_autoptr(YamlNode) root = yaml_node_from_json(tree, "the command line");
    g_autofree char *dir = g_get_current_dir();
    return suite_from_node(root, dir, overrides, problems);
}

static Suite *refuse(Problems *problems, const char *format, guint number, const char *hint)
{
    problems_add(problems, (Position){ 0 }, format, number);
    problems_hint(problems, "%s", hint);
    return NULL;
}

#define USE_A_FILE "put the command in a script, and run that"

Suite *suite_from_command(const char *const *argv, const Overrides *overrides, Problems *problems)
{
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *words = pool_array(pool);
    for (const char *const *word = argv; *word; word++) {
        const char *escaped = escape(*word, overrides, pool);
        if (!escaped)
            return refuse(problems, "word %u of the command is not UTF-8 text", words->len + 1, USE_A_FILE);
        g_ptr_array_add(words, (void *)escaped);
    }
    const char *name = name_of_program(argv[0], pool);
    json_auto_t *tree = json_pack("{ss s{so}}", "name", name, "workloads", name,
                                  workload_tree(json_words(words_end(words)), overrides));
    return read_tree(tree, overrides, problems);
}

/* Names each script after its first word that is not a variable assignment. If two would share a name, all
 * get a number. */
static GPtrArray *name_scripts(const GPtrArray *scripts, Pool *pool)
{
    GPtrArray *names = pool_array(pool);
    GHashTable *taken = pool_text_table(pool);
    EACH(const char, script, scripts) {
        g_autofree char *first =
            text_replace(script, "(?s)^[\\s(]*(?:\\w+=\\S*\\s+)*([^\\s;|&<>]*).*", "\\1");
        g_ptr_array_add(names, (void *)name_of_program(first, pool));
        g_hash_table_add(taken, names->pdata[script_index]);
    }
    if (g_hash_table_size(taken) < names->len)
        EACH(const char, name, names)
            names->pdata[name_index] = pool_printf(pool, "%s-%u", name, name_index + 1);
    return names;
}

Suite *suite_from_scripts(const GPtrArray *scripts, const Overrides *overrides, Problems *problems)
{
    g_autoptr(Pool) pool = pool_new();
    EACH(const char, script, scripts)
        if (!escape(script, overrides, pool))
            return refuse(problems, "command %u is not UTF-8 text", script_index + 1, USE_A_FILE);
        else if (!script[strspn(script, " \t\r\n")])
            return refuse(problems, "command %u is empty", script_index + 1,
                          "put it in quotes, as in -c 'gzip -c big.log'");
    const GPtrArray *names = name_scripts(scripts, pool);
    json_auto_t *tree =
        json_pack("{ss s{}}", "name", scripts->len > 1 ? "comparison" : names->pdata[0], "workloads");
    EACH(const char, script, scripts)
        json_object_set_new(json_at(tree, "workloads"), names->pdata[script_index],
                            workload_tree(json_string(escape(script, overrides, pool)), overrides));
    if (scripts->len > 1)
        json_object_set_new(tree, "against", json_pack("{ss}", AGAINST_WORKLOAD, names->pdata[0]));
    return read_tree(tree, overrides, problems);
}
