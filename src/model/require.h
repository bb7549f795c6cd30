/* What a suite asks of every node that it uses. Zero or NULL means no requirement. */
#pragma once

typedef struct {
    double cpus, memory, disk;
    long gpus;
    double gpu_memory;
    const char *gpu_model; /* whole words of the name */
    const char *driver;    /* "535" for that or later, or bounds such as ">=535.104, <560" */
    long rdma_ports;
    long nodes; /* the number of nodes in the whole selection */
} Require;
