/* The parts of a suite that only Kubernetes reads. */
#pragma once

/* Keys of `engine:`. */
typedef struct {
    const char *context, *namespace;
} ClusterSettings;

/* A workload's `pod:`. */
typedef struct {
    const char *runtime_class;
} PodSettings;
