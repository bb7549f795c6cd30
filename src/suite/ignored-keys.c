#include "suite/ignored-keys.h"

#include "base/text.h"
#include "suite/builtin.h"
#include "suite/shapes.h"

#include <unistd.h>

#define CONTAINERS "podman docker apptainer singularity"
#define CLUSTERS "kubernetes slurm ssh"

/* The engines that read each key. A key that is not listed is read by the engine whose settings define it, or
 * else by every engine. */
static const struct {
    const char *key, *engines;
} readers[] = {
    { "engine.program", CONTAINERS " " CLUSTERS },
    { "engine.env", CONTAINERS " " CLUSTERS },
    { "engine.builtin_image", CONTAINERS " " CLUSTERS },
    { "engine.pull_timeout", CONTAINERS " " CLUSTERS },
    { "engine.plain_http", CONTAINERS " " CLUSTERS },
    { "engine.parallel", CLUSTERS },
    { "engine.queue_timeout", "kubernetes slurm" },
    { "engine.container", "slurm ssh" },
    { "pull", CONTAINERS " " CLUSTERS },
    { "remove_images", CONTAINERS " slurm ssh" },
    { "shim", CONTAINERS " slurm ssh" },
    { "image", CONTAINERS " " CLUSTERS },
    { "matrix.image", CONTAINERS " " CLUSTERS },
    { "pod", "kubernetes" },
    { "network", "kubernetes" },
};

static bool is_read(const char *path, const char *engine)
{
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (text_is(readers[i].key, path))
            return strstr(readers[i].engines, engine);
#define OWN_KEY(name, Type)                                                                                  \
    if (g_str_has_prefix(path, "engine.") && shape_field(&name##_shape, path + strlen("engine."), NULL))     \
        return text_is(engine, #name);
    ENGINE_SETTINGS(OWN_KEY)
    return true;
}

typedef struct {
    const char *engine;
    GPtrArray *paths;
    Position first;
    Pool *pool;
} Search;

static void note(Search *search, const char *path, const char *shown, Position at)
{
    if (is_read(path, search->engine) ||
        g_ptr_array_find_with_equal_func(search->paths, shown, g_str_equal, NULL))
        return;
    search->first = search->paths->len ? search->first : at;
    g_ptr_array_add(search->paths, (void *)shown);
}

/* Notes the unread keys of MAP. A key is skipped if its value in ACTUAL is the default that USUAL has. */
static void search_map(Search *search, const char *prefix, const YamlNode *map, const json_t *usual,
                       const json_t *actual)
{
    EACH(const YamlNode, key, yaml_node_keys(map)) {
        const char *path = pool_printf(search->pool, "%s%s", prefix, key->text);
        if (key->at.line &&
            !json_equal(json_object_get(usual, key->text), json_object_get(actual, key->text)))
            note(search, path, path, key->at);
    }
}

static void search_file(Search *search, const Suite *suite, const YamlNode *root)
{
    g_autoptr(Problems) ignored = problems_new();
    g_autoptr(YamlNode) empty = yaml_node_new(YAML_MAP, root->at);
    Suite blank = { 0 };
    shape_read(&suite_shape, empty, &blank, &(Reading){ search->pool, ignored, true });
    json_auto_t *usual = shape_write(&suite_shape, &blank);
    search_map(search, "engine.", yaml_node_get(root, "engine"), json_at(usual, "engine"),
               json_at(suite->resolved, "engine"));
    search_map(search, "", root, usual, suite->resolved);
    EACH(const Workload, workload, suite->workloads) {
        const YamlNode *map = yaml_node_get(yaml_node_get(root, "workloads"), workload->name);
        search_map(search, "", map, NULL, NULL);
        search_map(search, "matrix.", yaml_node_get(map, "matrix"), NULL, NULL);
    }
}

static void search_options(Search *search, const Overrides *given)
{
    const char *const options[][3] = { { given->context, "engine.context", "--context" },
                                       { given->namespace, "engine.namespace", "--namespace" },
                                       { given->partition, "engine.partition", "--partition" },
                                       { given->account, "engine.account", "--account" },
                                       { given->reservation, "engine.reservation", "--reservation" },
                                       { given->builtin_image, "engine.builtin_image", "--builtin-image" },
                                       { given->image, "image", "--image" },
                                       { given->network, "network", "--network" } };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i][0])
            note(search, options[i][1], options[i][2], (Position){ 0 });
    EACH(const char, sweep, given->sweeps)
        if (g_str_has_prefix(sweep, "image="))
            note(search, "image", "--sweep image", (Position){ 0 });
}

void ignored_keys_check(Suite *suite, const Overrides *overrides, const YamlNode *root, Reading *reading)
{
    g_autoptr(Pool) pool = pool_new();
    Search search = { suite->engine.type, pool_array(pool), .pool = pool };
    /* A built-in suite has keys for every engine, and its user wrote none of them. */
    if (root->at.line && (access(root->at.file, F_OK) == 0 || !builtin_suite_find(root->at.file, NULL)))
        search_file(&search, suite, root);
    if (overrides)
        search_options(&search, overrides);
    if (!search.paths->len)
        return;
    suite->unread = pool_keep(suite->pool, g_strjoinv(", ", (char **)words_end(search.paths)), g_free);
    problems_warn(reading->problems, search.first, ENGINE_IGNORES, suite->engine.type, suite->unread);
    problems_hint(reading->problems, "choose the engine that was meant, or take that out");
}
