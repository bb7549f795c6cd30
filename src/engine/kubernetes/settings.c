#include "engine/kubernetes/settings.h"

#include "base/text.h"

#define DNS_LABEL_PATTERN "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"
#define DNS_LABEL_EXAMPLE "up to 63 lower-case letters, digits and '-'"

static const Field toleration_fields[] = {
    { "key", &field_text, offsetof(Toleration, key), "The taint's key; without it, any" },
    { "value", &field_text, offsetof(Toleration, value), "Its value; without it, any" },
    { "effect", &field_text, offsetof(Toleration, effect), "Its effect; without it, any",
      .pattern = "^(NoSchedule|PreferNoSchedule|NoExecute)$",
      .example = "NoSchedule, PreferNoSchedule or NoExecute" },
    { "operator", &field_text, offsetof(Toleration, match),
      "As in a manifest; it follows from value if left out", .pattern = "^(Equal|Exists)$",
      .example = "Equal or Exists" },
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
    { "image", &field_text, offsetof(Sidecar, image), "Its image", .required = true },
    { "command", &field_words, offsetof(Sidecar, command), "In place of the image's entry point" },
    { "args", &field_words, offsetof(Sidecar, args), "Its arguments" },
    { "env", &field_texts, offsetof(Sidecar, env), "Its environment variables", .pattern = VARIABLE_PATTERN,
      .example = VARIABLE_EXAMPLE },
    { "ready", &field_words, offsetof(Sidecar, ready),
      "A command that succeeds in it once the workload may start" },
    { "ready_port", &field_count, offsetof(Sidecar, ready_port),
      "A TCP port that is open once the workload may start", .min = 1, .max = 65535 },
    { 0 },
};

static const Shape sidecar_shape = { sidecar_fields, sizeof(Sidecar), NULL, check_sidecar };

static const Field pod_fields[] = {
    { "node_selector", &field_texts, offsetof(PodSettings, node_selector), "Labels that its node must have" },
    { "tolerations", &field_list, offsetof(PodSettings, tolerations),
      "Taints that do not keep it from a node", .shape = &toleration_shape },
    { "runtime_class", &field_text, offsetof(PodSettings, runtime_class), "The pod's RuntimeClass" },
    { "service_account", &field_text, offsetof(PodSettings, service_account), "The pod's ServiceAccount" },
    { "pull_secrets", &field_words, offsetof(PodSettings, pull_secrets),
      "Secrets that hold registry logins" },
    { "requests", &field_texts, offsetof(PodSettings, requests),
      "Requests by resource name, where they are to be below the limits" },
    { "limits", &field_texts, offsetof(PodSettings, limits),
      "Limits on further resources, such as rdma/ib or hugepages-2Mi" },
    { "gpu_resource", &field_text, offsetof(PodSettings, gpu_resource),
      "What resources.gpus counts, such as nvidia.com/mig-1g.5gb", .pattern = "^[^/ ]+/[^/ ]+$",
      .example = "a resource's full name, such as nvidia.com/mig-1g.5gb" },
    { "claims", &field_list, offsetof(PodSettings, claims), "Devices through DRA, in place of a GPU resource",
      .shape = &claim_shape },
    { "host_network", &field_flag, offsetof(PodSettings, host_network), "Use the node's network" },
    { "privileged", &field_flag, offsetof(PodSettings, privileged), "Run its containers privileged" },
    { "user", &field_text, offsetof(PodSettings, user), "A user id, or image for the image's own user",
      .pattern = "^([0-9]{1,10}|image)$", .example = "a number, or image" },
    { "labels", &field_texts, offsetof(PodSettings, labels), "More labels for the Job and its pod" },
    { "annotations", &field_texts, offsetof(PodSettings, annotations), "More annotations for the pod" },
    { "sidecars", &field_named, offsetof(PodSettings, sidecars),
      "Containers that start before the workload and end with it, by name",
      .pattern = "^(?!(workload|shim)$)[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$",
      .example = DNS_LABEL_EXAMPLE ", other than workload and shim", .shape = &sidecar_shape },
    { "keep_results", &field_text, offsetof(PodSettings, keep_results),
      "The target of a mount on which the results directory is left", .pattern = "^/.",
      .example = "the target of one of the mounts" },
    { "patch", &field_json, offsetof(PodSettings, patch),
      "Merged into the pod's metadata and spec, for anything else" },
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
    { "timeout", &field_duration, offsetof(SetupStep, timeout), "The limit for its roll-out", "10m" },
    { "keep", &field_flag, offsetof(SetupStep, keep), "Leave it on the cluster after the run" },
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
      "Seatrial's image for nodes of another architecture than this machine's" },
    { "plain_http", &field_flag, offsetof(KubernetesSettings, plain_http),
      "Ask registries for an image's entry point without TLS" },
    { "unprivileged_snapshots", &field_flag, offsetof(KubernetesSettings, unprivileged_snapshots),
      "Never try a privileged pod for a node's snapshot" },
    { "setup", &field_list, offsetof(KubernetesSettings, setup),
      "Manifests to apply and wait for before anything runs", .shape = &setup_shape },
    { "pod", &field_struct, offsetof(KubernetesSettings, pod), "Settings for every workload's pods",
      .shape = &pod_shape },
    { 0 },
};

const Shape kubernetes_shape = { kubernetes_fields, sizeof(KubernetesSettings) };
