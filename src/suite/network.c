#include "suite/network.h"

#include "base/data/yaml.h"
#include "base/os/file.h"
#include "base/text.h"
#include "suite/builtin.h"
#include "suite/shapes.h"

#define TAG_PATTERN "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$"
#define TAG_EXAMPLE "an image's tag, such as v1.0.15"
#define OBJECT_PATTERN "^[a-z0-9][-a-z0-9.]{0,62}$"
#define OBJECT_EXAMPLE "up to 63 lower-case letters, digits, '-' and '.'"

enum { MOST_ANCESTORS = 8, MOST_NICS = 16 };

static const Field release_fields[] = {
    { "sidecar", &field_text, offsetof(Release, sidecar), "The tag of the sidecar's image", .required = true,
      .pattern = TAG_PATTERN, .example = TAG_EXAMPLE },
    { "args", &field_words, offsetof(Release, args), "The arguments that this version needs" },
    { 0 },
};

static const Shape release_shape = { release_fields, sizeof(Release), "sidecar" };

static void choose_release(const Network *network, const YamlNode *map, Reading *reading)
{
    const Release *release = network_release(network, network->plugin);
    Sidecar *sidecar = network_sidecar(network);
    if (!release || !sidecar) {
        problems_add(reading->problems, key_position(map, "plugin"), "no sidecar is known for the plugin %s",
                     network->plugin);
        problems_hint(reading->problems, "add the pair from its release notes: releases: {%s: SIDECAR-TAG}",
                      network->plugin);
    } else if (release->sidecar && sidecar->image) {
        g_autoptr(GRegex) version = g_regex_new("(:[^:/@]*)?(@.*)?$", 0, 0, NULL);
        g_auto(GStrv) parts = g_regex_split(version, sidecar->image, 0);
        sidecar->image = pool_printf(reading->pool, "%s:%s", parts[0] ?: "", release->sidecar);
        sidecar->args = release->args ?: sidecar->args;
    }
}

static void check_network(void *value, const YamlNode *map, Reading *reading)
{
    const Network *network = value;
    keys_exclude(map, "gpus", "devices", "GKE's networks have gpus, and the others have devices", reading);
    if (!yaml_node_get(map, "gpus") && !yaml_node_get(map, "devices")) {
        problems_add(reading->problems, map->at, "a network needs 'gpus' or 'devices'");
        problems_hint(reading->problems, "start from a built-in one, as in {from: infiniband}");
    }
    if (network->installer && !json_object_get(network->daemon_sets, network->installer)) {
        problems_add(reading->problems, key_position(map, "installer"), "%s is not among the daemon_sets",
                     network->installer);
        problems_hint(reading->problems, "add daemon_sets: {%s: URL-OF-ITS-MANIFEST}", network->installer);
    }
    if (array_length(network->releases) && !(network->installer && network_sidecar(network))) {
        problems_add(reading->problems, key_position(map, "releases"),
                     "releases pair an installer with a sidecar, and one of the two is missing");
        problems_hint(reading->problems, "add it, or write releases: null");
    }
    json_auto_t *interfaces = network_interfaces(&network->pod);
    if (!interfaces) {
        problems_add(reading->problems, key_position(yaml_node_get(map, "pod"), "annotations"),
                     "the annotation networking.gke.io/interfaces is malformed");
        problems_hint(reading->problems,
                      "write it like [{\"interfaceName\": \"eth1\", \"network\": \"vpc1\"}]");
    }
    if (network->plugin)
        choose_release(network, map, reading);
}

static const Field network_fields[] = {
    { "name", &field_text, offsetof(Network, name), "The network's name in messages", .required = true,
      .pattern = NAME_PATTERN, .example = NAME_EXAMPLE },
    { "description", &field_text, offsetof(Network, description), "What the network is for" },
    { "machine_type", &field_text, offsetof(Network, machine_type),
      "The machine type that `seatrial provision gke` asks for", .pattern = OBJECT_PATTERN,
      .example = OBJECT_EXAMPLE },
    { "gpus", &field_count, offsetof(Network, gpus),
      "On GKE, the number of GPUs in a node; a pod must take them all", .min = 1, .max = 1024 },
    { "devices", &field_words, offsetof(Network, devices),
      "Outside GKE, the resources that may provide the RDMA devices; * matches any text, and the first that "
      "a node offers is used" },
    { "nics", &field_count, offsetof(Network, nics),
      "The number of NICs in a node, not counting eth0 and those for RDMA", .max = MOST_NICS },
    { "rdma_nics", &field_count, offsetof(Network, rdma_nics), "The number of RDMA NICs in a node",
      .max = MOST_NICS },
    { "mtu", &field_count, offsetof(Network, mtu), "The MTU of those NICs' networks", .max = 8896 },
    { "daemon_sets", &field_texts, offsetof(Network, daemon_sets),
      "The DaemonSets that must run on each node, by name, each with the URL of its manifest",
      .pattern = OBJECT_PATTERN, .example = OBJECT_EXAMPLE },
    { "installer", &field_text, offsetof(Network, installer), "The DaemonSet that installs the NCCL plugin" },
    { "releases", &field_named, offsetof(Network, releases), "The sidecar for each version of the plugin",
      .pattern = TAG_PATTERN, .example = TAG_EXAMPLE, .shape = &release_shape },
    { "plugin", &field_text, offsetof(Network, plugin),
      "The plugin's version on the nodes, which decides the sidecar's version", .pattern = TAG_PATTERN,
      .example = TAG_EXAMPLE },
    { "profile", &field_text, offsetof(Network, profile), "A script to source in the workload's container",
      .pattern = "^/.", .example = "an absolute path" },
    { "env", &field_texts, offsetof(Network, env), "The workload's environment variables",
      .pattern = VARIABLE_PATTERN, .example = VARIABLE_EXAMPLE },
    { "mounts", &field_list, offsetof(Network, mounts), "What to mount into the workload and its sidecars",
      .shape = &mount_shape },
    { "pod", &field_struct, offsetof(Network, pod), "Settings for the pod", .shape = &pod_shape },
    { 0 },
};

static const Shape network_shape = { network_fields, sizeof(Network), NULL, check_network };

const Embedded *builtin_network_find(const char *name, Error **err)
{
    return builtin_find(builtin_networks, name, "built-in network", "give a file's path, or one of", err);
}

/* Loads the built-in network or the file that the scalar NAME names. A path is relative to the file that
 * contains NAME. */
static YamlNode *fetch(const YamlNode *name, Problems *problems)
{
    if (!strpbrk(name->text, "./")) {
        g_autoptr(Error) err = NULL;
        const Embedded *builtin = builtin_network_find(name->text, &err);
        if (builtin)
            return yaml_parse(builtin->name, builtin->data, YAML_STRICT, problems);
        problems_add(problems, name->at, "%s", err->message);
        problems_hint(problems, "%s", err->hint);
        return NULL;
    }
    g_autofree char *parent = g_path_get_dirname(name->at.file ?: ""), *dir = file_absolute(NULL, parent),
                    *path = file_absolute(dir, name->text);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return yaml_read_file(path, MIB, YAML_STRICT, problems);
    problems_add(problems, name->at, "there is no network file %s", path);
    problems_hint(problems, "start one with 'seatrial provision network tcpxo >FILE'");
    return NULL;
}

/* Returns OWN merged over BASE, which may be NULL. Mappings are merged, null removes a key, and any other
 * value replaces the old one. Inside a `patch`, a null is kept, because it removes a key from the pod
 * later. */
static YamlNode *overlay(const YamlNode *base, const YamlNode *own, bool patch)
{
    if (!base || base->kind != YAML_MAP || own->kind != YAML_MAP)
        return yaml_node_ref(own);
    YamlNode *joined = yaml_node_new(YAML_MAP, own->at);
    EACH(const YamlNode, key, base->keys)
        if (!yaml_node_get(own, key->text))
            yaml_node_append(joined, yaml_node_ref(key), yaml_node_ref(base->items->pdata[key_index]));
    EACH(const YamlNode, key, own->keys) {
        const YamlNode *value = own->items->pdata[key_index];
        if (patch || !yaml_node_is_null(value))
            yaml_node_append(
                joined, yaml_node_ref(key),
                overlay(yaml_node_get(base, key->text), value, patch || text_is(key->text, "patch")));
    }
    return joined;
}

/* Returns NODE as one mapping, after loading the network that it names and merging it over its `from`. */
static YamlNode *expand(const YamlNode *node, int ancestors, Reading *reading)
{
    if (node->kind == YAML_LIST || yaml_node_is_null(node)) {
        field_expected(&(Field){ "network" }, node, "a name, a path or a mapping", "tcpxo", reading);
        return NULL;
    }
    g_autoptr(YamlNode) own = node->kind == YAML_MAP ? yaml_node_ref(node) : fetch(node, reading->problems);
    const YamlNode *from = yaml_node_get(own, "from");
    if (!from)
        return g_steal_pointer(&own);
    if (ancestors == MOST_ANCESTORS) {
        problems_add(reading->problems, from->at, "from: goes back more than %d files", MOST_ANCESTORS);
        problems_hint(reading->problems, "see that no file leads back to itself");
        return NULL;
    }
    g_autoptr(YamlNode) base = expand(from, ancestors + 1, reading), spent = yaml_node_new(YAML_MAP, own->at);
    if (!base)
        return NULL;
    yaml_node_append(spent, yaml_node_ref(yaml_node_key(own, "from")),
                     yaml_node_new_scalar("null", true, from->at));
    g_autoptr(YamlNode) joined = overlay(base, own, false);
    return overlay(joined, spent, false);
}

static bool read_network(G_GNUC_UNUSED const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    g_autoptr(YamlNode) map = expand(node, 0, reading);
    Network *network = pool_alloc(reading->pool, sizeof *network);
    if (!map || !shape_read(&network_shape, map, network, reading))
        return false;
    *(const Network **)out = network;
    return true;
}

static json_t *write_network(G_GNUC_UNUSED const Field *field, const void *value)
{
    const Network *network = *(const Network *const *)value;
    return network ? shape_write(&network_shape, network) : NULL;
}

/* With `from`, any key at any depth may be missing or null, so the schema gives only the names of the
 * keys. */
static json_t *describe_network(G_GNUC_UNUSED const Field *field)
{
    json_t *keys = json_pack("{s{ss}}", "from", "description", "The network that this one is based on");
    for (const Field *key = network_fields; key->key; key++)
        json_object_set_new(keys, key->key, json_pack("{ss}", "description", key->help));
    return json_pack("{s[ss] sb s{sb} so}", "type", "string", "object", "additionalProperties", false,
                     "patternProperties", "^x-", true, "properties", keys);
}

const FieldType field_network = { read_network, write_network, describe_network };

const Network *network_load(const char *name, Pool *pool, Problems *problems)
{
    g_autoptr(YamlNode) node = yaml_node_new_scalar(name, false, (Position){ 0 });
    const Network *network = NULL;
    read_network(NULL, node, &network, &(Reading){ pool, problems });
    return problems->errors ? NULL : network;
}

void network_check_workload(Workload *workload, const YamlNode *map, Reading *reading)
{
    const Network *network = workload->pod.network;
    if (network && network->devices)
        workload->resources.rdma = RDMA_REQUIRED;
    /* A test of the NICs alone needs no GPU. */
    if (!network || !network->gpus || text_is(workload->builtin, "rdma"))
        return;
    long gpus = workload->resources.gpus;
    bool all = gpus < 0 || gpus == network->gpus;
    if (workload->each_gpu >= EACH_GPU_TOGETHER) /* ranks share one pod, but copies have a pod each */
        all = workload_has_ranks(workload);
    if (all && !json_object_get(workload->matrix, "gpus"))
        return;
    problems_add(reading->problems, key_position(map, "network"),
                 "a pod on the network %s takes all %ld GPUs of its node", network->name, network->gpus);
    problems_hint(reading->problems, "write resources: {gpus: %ld}, or each_gpu: together with span",
                  network->gpus);
}
