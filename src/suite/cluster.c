/* The keys that only Kubernetes reads. */
#include "suite/shapes.h"

static const Field cluster_fields[] = {
    { "context", &field_text, offsetof(ClusterSettings, context), "The kubeconfig context" },
    { "namespace", &field_text, offsetof(ClusterSettings, namespace), "The namespace for pods" },
    { 0 },
};

const Shape cluster_shape = { cluster_fields, sizeof(ClusterSettings) };

static const Field pod_fields[] = {
    { "runtime_class", &field_text, offsetof(PodSettings, runtime_class), "The pod's RuntimeClass" },
    { 0 },
};

const Shape pod_shape = { pod_fields, sizeof(PodSettings) };
