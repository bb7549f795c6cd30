#include "engine/kubernetes/settings.h"

#include "base/text.h"

#define DNS_LABEL_PATTERN "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"
#define DNS_LABEL_EXAMPLE "up to 63 lower-case letters, digits and '-'"

static const Field toleration_fields[] = {
    { "key", &field_text, offsetof(Toleration, key),
      "The key of the taint to tolerate; if left out, any key" },
    { "value", &field_text, offsetof(Toleration, value), "The taint's value; if left out, any value" },
    { "effect", &field_text, offsetof(Toleration, effect), "The taint's effect; if left out, any effect",
      .pattern = "^(NoSchedule|PreferNoSchedule|NoExecute)$",
      .example = "NoSchedule, PreferNoSchedule or NoExecute" },
    { "operator", &field_text, offsetof(Toleration, match),
      "Equal or Exists; if left out, Equal when there is a value, and otherwise Exists",
      .pattern = "^(Equal|Exists)$", .example = "Equal or Exists" },
    { 0 },
};

static const Shape toleration_shape = { toleration_fields, sizeof(Toleration), "key" };

static void check_claim(G_GNUC_UNUSED void *value, const YamlNode *map, Reading *reading)
{
    if (map->kind != YAML_MAP || !yaml_node_get(map, "template") != !yaml_node_get(map, "name"))
        return;
    problems_add(reading->problems, map->at, "a claim needs exactly one of template and name");
    problems_hint(reading->problems, "write it like {template: one-gpu}");
}

static const Field claim_fields[] = {
    { "template", &field_text, offsetof(DeviceClaim, from_template), "A ResourceClaimTemplate" },
    { "name", &field_text, offsetof(DeviceClaim, name), "An existing ResourceClaim" },
    { 0 },
};

static const Shape claim_shape = { claim_fields, sizeof(DeviceClaim), "template", check_claim };

static void check_sidecar(G_GNUC_UNUSED void *value, const YamlNode *map, Reading *reading)
{
    keys_exclude(map, "ready", "ready_port", "a container has one startup probe", reading);
}

static const Field sidecar_fields[] = {
    { "image", &field_text, offsetof(Sidecar, image), "The sidecar's image", .required = true },
    { "command", &field_words, offsetof(Sidecar, command),
      "A command to run in place of the image's entry point" },
    { "args", &field_words, offsetof(Sidecar, args), "The sidecar's arguments" },
    { "env", &field_texts, offsetof(Sidecar, env), "The sidecar's environment variables",
      .pattern = VARIABLE_PATTERN, .example = VARIABLE_EXAMPLE },
    { "ready", &field_words, offsetof(Sidecar, ready),
      "A command that succeeds in the sidecar once it is ready; the workload waits for that" },
    { "ready_port", &field_count, offsetof(Sidecar, ready_port),
      "A TCP port that the sidecar opens once it is ready; the workload waits for that", .min = 1,
      .max = 65535 },
    { 0 },
};

static const Shape sidecar_shape = { sidecar_fields, sizeof(Sidecar), NULL, check_sidecar };

static const Field pod_fields[] = {
    { "node_selector", &field_texts, offsetof(PodSettings, node_selector),
      "Labels that the pod's node must have" },
    { "tolerations", &field_list, offsetof(PodSettings, tolerations), "Node taints that the pod tolerates",
      .shape = &toleration_shape },
    { "runtime_class", &field_text, offsetof(PodSettings, runtime_class), "The pod's RuntimeClass" },
    { "service_account", &field_text, offsetof(PodSettings, service_account), "The pod's ServiceAccount" },
    { "pull_secrets", &field_words, offsetof(PodSettings, pull_secrets),
      "Secrets that hold registry logins" },
    { "requests", &field_texts, offsetof(PodSettings, requests),
      "Resource requests by name, for those that should be lower than their limits" },
    { "limits", &field_texts, offsetof(PodSettings, limits),
      "Limits on further resources, such as rdma/ib or hugepages-2Mi" },
    { "gpu_resource", &field_text, offsetof(PodSettings, gpu_resource),
      "The Kubernetes resource that resources.gpus asks for, such as nvidia.com/mig-1g.5gb",
      .pattern = "^[^/ ]+/[^/ ]+$", .example = "a resource's full name, such as nvidia.com/mig-1g.5gb" },
    { "claims", &field_list, offsetof(PodSettings, claims),
      "Claims for devices through dynamic resource allocation, in place of a GPU resource",
      .shape = &claim_shape },
    { "host_network", &field_flag, offsetof(PodSettings, host_network), "Use the node's network" },
    { "privileged", &field_flag, offsetof(PodSettings, privileged),
      "Run the pod's containers as privileged" },
    { "user", &field_text, offsetof(PodSettings, user),
      "The numeric user ID to run as, or 'image' for the image's own user",
      .pattern = "^([0-9]{1,10}|image)$", .example = "a number, or image" },
    { "labels", &field_texts, offsetof(PodSettings, labels), "More labels for the Job and its pod" },
    { "annotations", &field_texts, offsetof(PodSettings, annotations), "More annotations for the pod" },
    { "sidecars", &field_named, offsetof(PodSettings, sidecars),
      "Containers that start before the workload and end with it, by name",
      .pattern = "^(?!(workload|shim)$)[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$",
      .example = DNS_LABEL_EXAMPLE ", other than workload and shim", .shape = &sidecar_shape },
    { "keep_results", &field_text, offsetof(PodSettings, keep_results),
      "The target of one of the workload's mounts; the results directory is kept on that volume",
      .pattern = "^/.", .example = "the target of one of the mounts" },
    { "patch", &field_json, offsetof(PodSettings, patch),
      "A patch that is merged into the pod's metadata and spec, for what no other key sets" },
    { 0 },
};

static void check_pod(G_GNUC_UNUSED void *value, const YamlNode *map, Reading *reading)
{
    const YamlNode *patch = yaml_node_get(map, "patch");
    EACH(const YamlNode, key, yaml_node_keys(patch)) {
        if (text_is(key->text, "spec") || text_is(key->text, "metadata"))
            continue;
        problems_add(reading->problems, key->at, "a patch has spec and metadata, not '%s'", key->text);
        problems_hint(reading->problems, "write it like patch: {spec: {%s: ...}}", key->text);
    }
}

const Shape pod_shape = { pod_fields, sizeof(PodSettings), NULL, check_pod };

static const Field setup_fields[] = {
    { "file", &field_text, offsetof(SetupStep, file), "A file of manifests, relative to the suite file",
      .required = true },
    { "timeout", &field_duration, offsetof(SetupStep, timeout),
      "How long to wait for the file's objects to roll out", "10m" },
    { "keep", &field_flag, offsetof(SetupStep, keep),
      "Leave the file's objects on the cluster after the run" },
    { 0 },
};

static const Shape setup_shape = { setup_fields, sizeof(SetupStep), "file" };

static const Field kubernetes_fields[] = {
    { "context", &field_text, offsetof(KubernetesSettings, context), "The kubeconfig context" },
    { "namespace", &field_text, offsetof(KubernetesSettings, namespace), "The namespace for pods",
      .pattern = DNS_LABEL_PATTERN, .example = DNS_LABEL_EXAMPLE },
    { "queue_timeout", &field_duration, offsetof(KubernetesSettings, queue_timeout),
      "How long a pod may wait for a node or for quota, or a Slurm job in the queue" },
    { "linger", &field_duration, offsetof(KubernetesSettings, linger),
      "How long a pod waits for its large files to be fetched", "1h" },
    { "keep_for", &field_duration, offsetof(KubernetesSettings, keep_for),
      "How long the cluster keeps a finished pod whose runner has died", "7d" },
    { "shim_image", &field_text, offsetof(KubernetesSettings, shim_image),
      "An image of seatrial to take the shim from, for nodes whose architecture differs from this "
      "machine's" },
    { "plain_http", &field_flag, offsetof(KubernetesSettings, plain_http),
      "Use plain HTTP when asking a registry for an image's entry point" },
    { "unprivileged_snapshots", &field_flag, offsetof(KubernetesSettings, unprivileged_snapshots),
      "Never try a privileged pod for a node's snapshot" },
    { "setup", &field_list, offsetof(KubernetesSettings, setup),
      "Manifests to apply and wait for before anything runs", .shape = &setup_shape },
    { "pod", &field_struct, offsetof(KubernetesSettings, pod), "Settings for every workload's pods",
      .shape = &pod_shape },
    { 0 },
};

const Shape kubernetes_shape = { kubernetes_fields, sizeof(KubernetesSettings) };
