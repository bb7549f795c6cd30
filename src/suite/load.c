#include "suite/load.h"

#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/text.h"
#include "readers/formats.h"
#include "suite/against.h"
#include "suite/builtin.h"
#include "suite/hardware.h"
#include "suite/ignored-keys.h"
#include "suite/levels.h"
#include "suite/pipes.h"
#include "suite/secrets.h"
#include "suite/servers.h"
#include "suite/shapes.h"

#define SUITE_LIMIT (4 * MIB)
#define RESOLVED_LIMIT (256 * MIB) /* larger, because YAML aliases are expanded in it */
#define DEFAULT_TIMEOUT_S 3600

static void inherit(Suite *suite, const YamlNode *root, Reading *reading)
{
    if (!yaml_node_get(root, "repeat")) {
        g_autoptr(YamlNode) empty = yaml_node_new(YAML_MAP, root->at);
        shape_read(shape_field(&policy_shape, "repeat", NULL)->shape, empty, &suite->policy.repeat, reading);
    }
    EACH(Workload, workload, suite->workloads) {
        const YamlNode *map = yaml_node_get(root, "workloads")->items->pdata[workload_index];
        if (!yaml_node_get(map, "repeat"))
            workload->policy.repeat = suite->policy.repeat;
        if (!yaml_node_get(map, "timeout"))
            workload->policy.timeout = suite->policy.timeout ? suite->policy.timeout : DEFAULT_TIMEOUT_S;
        if (!yaml_node_get(map, "retries"))
            workload->policy.retries = suite->policy.retries;
        if (!yaml_node_get(map, "nodes"))
            workload->nodes = suite->nodes;
        if (!nodes_chosen(&workload->nodes) && !workload->support &&
            (spans(&workload->span) || suite->fleet.enabled))
            workload->nodes.selector = "all";
    }
    suite->policy = (Policy){ 0 };
    suite->nodes = (NodeChoice){ 0 };
}

static void check_whole(const Suite *suite, const Level *level, const YamlNode *root, Reading *reading)
{
    bool measured = false;
    EACH(const Workload, workload, suite->workloads) {
        workload_check_in_suite(workload, suite, level,
                                yaml_node_get(yaml_node_get(root, "workloads"), workload->name), reading);
        measured |= !workload->support;
    }
    interference_check(suite, root, reading);
    if (suite->workloads && !measured) {
        problems_add(reading->problems, key_position(root, "workloads"), "there is no workload to measure");
        problems_hint(reading->problems, "add one, such as track: {builtin: track}");
    }
}

static void resolve(Suite *suite, json_t *saved)
{
    suite->resolved = json_keep(suite->pool, saved ? json_incref(saved) : shape_write(&suite_shape, suite));
    servers_unshare_matrices(suite->resolved);
    json_auto_t *hashed = json_copy(suite->resolved);
    json_object_del(hashed, "engine");
    json_object_del(hashed, "name");
    json_object_del(hashed, "description");
    /* How a site reads its power meters does not change what is run, so it stays out of the hash. */
    json_t *telemetry = json_copy(json_object_get(hashed, "telemetry"));
    for (const char *const *key = WORDS("power_command", "power_interval", "power_timeout"); *key; key++)
        json_object_del(telemetry, *key);
    json_object_set_new(hashed, "telemetry", telemetry);
    g_autofree char *text = json_format(hashed, STYLE_SORTED);
    suite->hash = pool_keep(suite->pool, g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1), g_free);
}

static const char *name_from_file(const char *path, Pool *pool)
{
    g_autofree char *base = g_path_get_basename(path ? path : "suite");
    if (strrchr(base, '.') && strrchr(base, '.') != base)
        *strrchr(base, '.') = '\0';
    return pool_keep(pool, g_utf8_make_valid(base, -1), g_free);
}

/* SAVED is the resolved suite of an earlier run, from which ROOT was made, or NULL. It is kept as the
 * resolved form, because a later release would fill in more keys and so compute another hash. */
static Suite *read_suite(const YamlNode *root, const char *dir, const Overrides *overrides, json_t *saved,
                         Problems *problems)
{
    Reading reading = { pool_new(), problems, saved != NULL };
    g_autoptr(Suite) suite = pool_alloc(reading.pool, sizeof *suite);
    suite->pool = reading.pool;
    const YamlNode *workloads = yaml_node_get(root, "workloads");
    if (workloads && array_length(workloads->items) > MOST_WORKLOADS) {
        problems_add(problems, key_position(root, "workloads"), "more than the limit of %d workloads",
                     MOST_WORKLOADS);
        problems_hint(problems, "use a matrix, or split the suite");
        return NULL;
    }
    shape_read(&suite_shape, root, suite, &reading);
    suite->dir = pool_text(suite->pool, dir);
    if (!suite->name)
        suite->name = name_from_file(root->at.file, suite->pool);
    inherit(suite, root, &reading);
    const Level *level = levels_apply(suite, overrides ? overrides->level : NULL, root, &reading);
    const char *own_table = overrides ? overrides->hardware : NULL;
    if (own_table)
        hardware_add_file(&suite->hardware, own_table, &reading);
    if (suite->hardware.enabled)
        hardware_read_shipped(&suite->shipped_hardware, &reading);
    if (!saved && suite->hardware.enabled)
        hardware_check_figures(
            suite, own_table ? (Position){ .file = own_table } : key_position(root, "hardware"), &reading);
    if (overrides)
        overrides_apply(overrides, suite, &reading);
    servers_share_matrices(suite, suite->pool);
    if (!saved) {
        against_apply(suite, overrides, root, &reading);
        check_whole(suite, level, root, &reading);
    }
    if (problems->errors)
        return NULL;
    EACH(Workload, workload, suite->workloads) {
        workload->merged_pod = pod_settings_merge(&suite->engine.kubernetes.pod, &workload->pod, suite->pool);
        workload->reads_tool_log = format_named(workload->reader) != NULL;
        workload->own_builtin = workload->builtin && !workload->image && !suite->engine.builtin_image &&
                                !json_object_get(workload->matrix, "image");
    }
    if (!saved)
        pipes_check(suite, workloads, &reading);
    resolve(suite, saved);
    if (!saved)
        ignored_keys_check(suite, overrides, root, &reading);
    secrets_gather(suite, &reading);
    return g_steal_pointer(&suite);
}

Suite *suite_from_node(const YamlNode *root, const char *dir, const Overrides *overrides, Problems *problems)
{
    return read_suite(root, dir, overrides, NULL, problems);
}

YamlNode *suite_builtin_tree(const char *name, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    const Embedded *builtin = builtin_suite_find(name, &err);
    if (!builtin)
        problems_add_error(problems, err);
    return builtin ? yaml_parse(builtin->name, builtin->data, YAML_STRICT, problems) : NULL;
}

YamlNode *suite_read_tree(const char *name, YamlFlags flags, char **dir, Problems *problems)
{
    if (access(name, F_OK) == 0 && !g_file_test(name, G_FILE_TEST_IS_DIR)) {
        g_autofree char *parent = g_path_get_dirname(name);
        *dir = file_absolute(NULL, parent);
        return yaml_read_file(name, SUITE_LIMIT, flags, problems);
    }
    *dir = g_get_current_dir();
    return suite_builtin_tree(name, problems);
}

Suite *suite_reload(const char *path, const char *dir, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    json_auto_t *resolved = json_read_file(path, RESOLVED_LIMIT, &err);
    if (!resolved) {
        problems_add_error(problems, err);
        return NULL;
    }
    g_autoptr(YamlNode) root = yaml_node_from_json(resolved, path);
    return read_suite(root, dir, NULL, resolved, problems);
}

void suite_set_builtin_image(Suite *suite, const char *image)
{
    suite->engine.builtin_image = pool_text(suite->pool, image);
    json_object_set_new(json_at(suite->resolved, "engine"), "builtin_image", json_text(image));
    EACH(Workload, workload, suite->workloads)
        workload->own_builtin = false;
}

json_t *suite_schema(void)
{
    json_auto_t *keys = shape_schema(&suite_shape);
    json_t *schema =
        json_pack("{ss ss}", "$schema", "http://json-schema.org/draft-07/schema#", "title", "seatrial suite");
    json_object_update(schema, keys);
    return schema;
}
