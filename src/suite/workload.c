/* The keys of a workload. */
#include "base/os/cpus.h"
#include "base/text.h"
#include "gpu/vendor.h"
#include "model/builtins.h"
#include "readers/readers.h"
#include "suite/network.h"
#include "suite/secrets.h"
#include "suite/shapes.h"

#define RELATIVE_PATTERN "^(?!/)(?!(.*/)?\\.\\.?(/|$))(?!.*/$).+$"
#define RELATIVE_EXAMPLE "a relative path without '..'"

#define NAME(name, ...) #name,

static const char *const builtin_names[] = { BUILTINS(NAME) NULL };
static const char *const each_gpus[] = { "no", "singly", "together", "auto", NULL };
static const char *const only_withs[] = { "anything", "gpus", "several-gpus", "rdma", "several-nodes", NULL };
static const char *const launchers[] = { "auto", "torchrun", "mpi", "client", NULL };

static bool read_command(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    CommandLine *command = out;
    if (node->kind == YAML_MAP || (node->items ? !node->items->len : yaml_node_is_null(node) || !*node->text))
        return field_expected(field, node, "a list of words, or a line for sh",
                              "[prog, --flag] or \"prog | tee log\"", reading);
    if (node->kind == YAML_LIST)
        return field_words.read(field, node, &command->argv, reading);
    return field_text.read(field, node, &command->script, reading);
}

static json_t *write_command(const Field *field, const void *value)
{
    const CommandLine *command = value;
    return command->argv ? json_words(command->argv) : field_text.write(field, &command->script);
}

static json_t *describe_command(const Field *field)
{
    json_t *list = field_words.schema(field);
    json_object_set_new(list, "minItems", json_integer(1));
    return json_pack("{s[oo]}", "anyOf", list, field_text_schema());
}

static const FieldType field_command = { read_command, write_command, describe_command };

/* Reports TEXT, the value of KEY, unless it is exactly one of CHOICES. */
static void check_choice(const char *text, const char *const *choices, const YamlNode *map, const char *key,
                         Reading *reading)
{
    int unused;
    if (text && !g_strv_contains(choices, text) &&
        field_choice.read(&(Field){ key, .choices = choices }, yaml_node_get(map, key), &unused, reading))
        field_expected(&(Field){ key }, yaml_node_get(map, key), "lower case", choices[unused], reading);
}

static void check_resources(void *value, const YamlNode *map, Reading *reading)
{
    Resources *resources = value;
    g_autoptr(Error) err = NULL;
    CpuSet set;
    if (!resources->cpuset)
        return;
    if (cpuset_parse(resources->cpuset, &set, &err))
        resources->cpuset = pool_keep(reading->pool, cpuset_format(&set), g_free);
    else
        field_failed(&(Field){ "cpuset" }, yaml_node_get(map, "cpuset"), err, reading);
}

static bool read_rdma(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    int choice;
    if (!field_choice.read(&(Field){ field->key, .choices = WORDS("false", "true", "auto") }, node, &choice,
                           reading))
        return false;
    *(RdmaWish *)out = (RdmaWish)choice;
    return true;
}

static json_t *write_rdma(G_GNUC_UNUSED const Field *field, const void *value)
{
    RdmaWish wish = *(const RdmaWish *)value;
    return wish == RDMA_AUTO ? json_string("auto") : wish ? json_true() : NULL;
}

static json_t *describe_rdma(G_GNUC_UNUSED const Field *field)
{
    return json_pack("{s[bbs]}", "enum", false, true, "auto");
}

static const FieldType field_rdma = { read_rdma, write_rdma, describe_rdma };

static const Field resources_fields[] = {
    { "cpus", &field_quantity, offsetof(Resources, cpus), "A CPU quota, such as 2 or 500m", .min = 0.01,
      .max = CPUS_MOST, .example = "2 or 500m" },
    { "memory", &field_quantity, offsetof(Resources, memory), "A memory limit, such as 4Gi", .min = 1 << 20,
      .example = "512Mi or 4Gi ('m' means thousandths)" },
    { "cpuset", &field_text, offsetof(Resources, cpuset), "The CPUs to run on, such as 0-3,8" },
    { "gpus", &field_count, offsetof(Resources, gpus), "How many GPUs, or all", .max = 1024,
      .keyword = "all" },
    { "gpu_vendor", &field_choice, offsetof(Resources, gpu_vendor),
      "The vendor whose GPUs to use, if a machine has several kinds", .choices = gpu_vendor_names },
    { "rdma", &field_rdma, offsetof(Resources, rdma),
      "Whether the workload gets the node's RDMA devices: true, or auto to get them where there are any" },
    { 0 },
};

const Shape resources_shape = { resources_fields, sizeof(Resources), NULL, check_resources };

static void check_mount(G_GNUC_UNUSED void *value, const YamlNode *map, Reading *reading)
{
    if (!!yaml_node_get(map, "source") + !!yaml_node_get(map, "claim") + !!yaml_node_get(map, "nfs") +
            !!yaml_node_get(map, "memory") ==
        1)
        return;
    problems_add(reading->problems, map->at, "a mount needs exactly one of source, claim, nfs and memory");
    problems_hint(reading->problems, "write it like {source: ./data, target: /data}");
}

static const Field mount_fields[] = {
    { "target", &field_text, offsetof(Mount, target), "The path of the mount in the container",
      .required = true, .pattern = "^/.", .example = "an absolute path" },
    { "source", &field_text, offsetof(Mount, source), "A path on the host, relative to the suite file" },
    { "claim", &field_text, offsetof(Mount, claim), "A PersistentVolumeClaim" },
    { "nfs", &field_text, offsetof(Mount, nfs), "An NFS export, as SERVER:/PATH", .pattern = "^.+:/",
      .example = "SERVER:/PATH" },
    { "memory", &field_quantity, offsetof(Mount, memory),
      "The size of an empty directory in memory, as for /dev/shm", .min = 4096, .example = "1Gi" },
    { "readonly", &field_flag, offsetof(Mount, readonly), "Whether the mount is read-only" },
    { 0 },
};

const Shape mount_shape = { mount_fields, sizeof(Mount), NULL, check_mount };

/* A misspelt key counts, because it has been reported already and should not also be reported as missing. */
static bool says_what_to_run(const YamlNode *map)
{
    static const char *const keys[] = { "command", "builtin", "image", NULL };
    EACH(const YamlNode, key, map->keys)
        if (text_nearest(key->text, keys))
            return true;
    return yaml_node_get(yaml_node_get(map, "matrix"), "image");
}

static void check_workload(void *value, const YamlNode *map, Reading *reading)
{
    Workload *workload = value;
    g_autofree const char **readers = reader_names();
    if (!says_what_to_run(map)) {
        problems_add(reading->problems, map->at, "the workload has nothing to run");
        problems_hint(reading->problems, "give it a command, a builtin or an image");
    }
    keys_exclude(map, "builtin", "command", "pass options to a builtin with 'args'", reading);
    if (workload->command.script)
        keys_exclude(map, "command", "args", "write them in the command's line, or make the command a list",
                     reading);
    if (workload->each_gpu >= EACH_GPU_TOGETHER && workload->copies > 1)
        keys_exclude(map, "each_gpu", "copies", "there is one copy for each GPU", reading);
    if (workload->support)
        for (const char *const *key = WORDS("metrics", "beside", "each_gpu", "span", "launcher",
                                            workload->copies > 1 ? "copies" : NULL);
             *key; key++)
            keys_exclude(map, "support", *key,
                         "a supporting workload is run once beside another, and not measured", reading);
    if (workload->launcher == LAUNCHER_CLIENT && !(workload->beside && *workload->beside)) {
        problems_add(reading->problems, key_position(map, "launcher"), "a client needs a server");
        problems_hint(reading->problems, "name one in 'beside': a workload with support: true");
    }
    if (array_length(workload->metrics) > MOST_METRICS) {
        problems_add(reading->problems, key_position(map, "metrics"), "more than the limit of %d metrics",
                     MOST_METRICS);
        problems_hint(reading->problems, "declare only those with a gate or a reference");
    }
    if (workload->revision && !workload->builtin) {
        problems_add(reading->problems, key_position(map, "revision"), "only a builtin has a revision");
        problems_hint(reading->problems, "remove it");
    }
    check_choice(workload->builtin, builtin_names, map, "builtin", reading);
    check_choice(workload->reader, readers, map, "reader", reading);
    check_engine_names(map, "engine_args", reading);
    network_check_workload(workload, map, reading);
    if (yaml_node_get(map, "env"))
        secrets_check_env(yaml_node_get(map, "env"), reading);
}

static const Field workload_fields[] = {
    { "builtin", &field_text, offsetof(Workload, builtin), "The name of a built-in workload" },
    { "revision", &field_count, offsetof(Workload, revision),
      "The builtin's revision with which its references and gates were measured", .min = 1, .max = 1000000 },
    { "image", &field_text, offsetof(Workload, image), "The container image; the native engine ignores it",
      .pattern = "^[^-]", .example = "an image's name or path" },
    { "command", &field_command, offsetof(Workload, command),
      "The command to run: a list is run as it is, and a string goes to sh -c" },
    { "args", &field_words, offsetof(Workload, args),
      "Arguments for the builtin, the command or the image's entry point" },
    { "prepare", &field_text, offsetof(Workload, prepare),
      "A shell command that runs, untimed, before each attempt and in the same place" },
    { "workdir", &field_text, offsetof(Workload, workdir),
      "The working directory (default: the attempt's results directory)" },
    { "env", &field_texts, offsetof(Workload, env), "Environment variables", .pattern = VARIABLE_PATTERN,
      .example = VARIABLE_EXAMPLE },
    { "secrets", &field_words, offsetof(Workload, secrets),
      "Variables that are passed on from your environment and never recorded", .pattern = VARIABLE_PATTERN,
      .example = VARIABLE_EXAMPLE },
    { "files", &field_texts, offsetof(Workload, files), "Files to write into the working directory, by name",
      .pattern = RELATIVE_PATTERN, .example = RELATIVE_EXAMPLE },
    { "mounts", &field_list, offsetof(Workload, mounts), "What to mount into the container",
      .shape = &mount_shape },
    { "resources", &field_struct, offsetof(Workload, resources), "Limits and devices, for each copy",
      .shape = &resources_shape },
    { "engine_args", &field_text_lists, offsetof(Workload, engine_args),
      "More arguments for starting the workload's container, by engine" },
    { "matrix", &field_text_lists, offsetof(Workload, matrix),
      "Lists of values to run in every combination; a key is a resource, copies, image, or the name of a "
      "{{placeholder}}",
      .pattern = VARIABLE_PATTERN, .example = VARIABLE_EXAMPLE },
    { "copies", &field_count, offsetof(Workload, copies), "The number of copies to start at the same time",
      "1", .min = 1, .max = MOST_COPIES },
    { "threads", &field_count, offsetof(Workload, threads),
      "The number of threads that each copy is told to start (default: chosen from its CPUs)", .min = 1,
      .max = CPUS_MOST },
    { "each_gpu", &field_choice, offsetof(Workload, each_gpu),
      "Run once for each GPU, whose number is {{gpu}}: singly, together, or auto, which means together "
      "unless no node has a GPU",
      .choices = each_gpus },
    { "only_with", &field_choice, offsetof(Workload, only_with),
      "In a fleet, leave the workload out where the nodes lack this hardware", .choices = only_withs },
    { "sustained", &field_flag, offsetof(Workload, sustained),
      "The workload must bring its GPUs to their expected power, without throttling" },
    { "overhead", &field_duration, offsetof(Workload, overhead),
      "The time that an attempt takes beyond a builtin's --duration, used to estimate the run's length" },
    { "nodes", &field_struct, offsetof(Workload, nodes), "Run once on each of these nodes",
      .shape = &nodes_shape },
    { "span", &field_struct, offsetof(Workload, span), "Run each case on a team of several nodes",
      .shape = &span_shape },
    { "launcher", &field_choice, offsetof(Workload, launcher),
      "How the ranks find each other; auto means torchrun if the workload spans nodes",
      .choices = launchers },
    { "pod", &field_struct, offsetof(Workload, pod), "Settings for the workload's pods on Kubernetes",
      .shape = &pod_shape },
    { "network", &field_network, offsetof(Workload, pod.network),
      "The fast network on Kubernetes: infiniband, roce, efa, tcpxo, tcpxo-multi, tcpx, rdma, or a file" },
    { "beside", &field_words, offsetof(Workload, beside),
      "Workloads that start first and are kept running while this one is measured" },
    { "support", &field_flag, offsetof(Workload, support),
      "Make this a supporting workload, which runs only beside others and is not measured" },
    { "ready", &field_regex, offsetof(Workload, ready),
      "A pattern that a server prints when it is ready; the workloads beside it start only then" },
    { "reader", &field_text, offsetof(Workload, reader),
      "The format of the workload's results; an attempt that has none in this format fails" },
    { "summary", &field_text, offsetof(Workload, summary),
      "The name or pattern of the summary file in the results directory, or none", "summary.json",
      .pattern = RELATIVE_PATTERN, .example = RELATIVE_EXAMPLE },
    { "metrics", &field_named, offsetof(Workload, metrics), "What to measure and judge, by name",
      .pattern = "^[^\\x00-\\x1f]{1,100}$", .example = "one line of up to 100 characters",
      .shape = &metric_shape },
    { "weight", &field_positive, offsetof(Workload, weight), "The workload's weight in the score", "1",
      .max = 1e9 },
    { "", &field_inline, offsetof(Workload, policy), .shape = &policy_shape },
    { 0 },
};

const Shape workload_shape = { workload_fields, sizeof(Workload), NULL, check_workload };
