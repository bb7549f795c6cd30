#include "hepscore/config/load.h"

#include "base/data/yaml.h"
#include "base/embedded.h"
#include "base/os/file.h"

#define DEFAULT_CONFIG "hepscore-default"

extern const Embedded hepscore_configs[];

/* A mapping from the name of each of RELEASE's built-in configs to its root. */
static YamlNode *built_in_configs(HepRelease release)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) all = yaml_parse("built-in config", embedded_find(hepscore_configs, "built-in")->data,
                                         YAML_STRICT, problems);
    return yaml_node_ref(yaml_node_get(all, hep_release_names[release]));
}

bool hep_is_built_in(HepRelease release, const char *name)
{
    g_autoptr(YamlNode) configs = built_in_configs(release);
    return yaml_node_get(configs, name);
}

char *hep_list_built_in(HepRelease release, const char *separator)
{
    g_autoptr(YamlNode) configs = built_in_configs(release);
    GString *list = g_string_new(NULL);
    EACH(const YamlNode, key, configs->keys)
        g_string_append(g_string_append(list, key_index ? separator : ""), key->text);
    return g_string_free(list, FALSE);
}

YamlNode *hep_load_config(const char *file, const char *built_in, HepRelease release, Problems *problems)
{
    if (file)
        return yaml_read_file(file, MIB, YAML_REPEATED_KEYS, problems);
    g_autoptr(YamlNode) configs = built_in_configs(release);
    const YamlNode *root = yaml_node_get(configs, built_in ? built_in : DEFAULT_CONFIG);
    if (root)
        return yaml_node_ref(root);
    g_autofree char *names = hep_list_built_in(release, ", ");
    problems_add(problems, (Position){ 0 }, "hep-score %s has no built-in config '%s'",
                 hep_release_names[release], built_in);
    problems_hint(problems, "it has %s", names);
    return NULL;
}
