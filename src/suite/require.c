/* The keys of `require:`. */
#include "suite/shapes.h"

static const Field require_fields[] = {
    { "cpus", &field_quantity, offsetof(Require, cpus), "The least number of usable CPUs" },
    { "memory", &field_quantity, offsetof(Require, memory), "The least memory, such as 16Gi" },
    { "disk", &field_quantity, offsetof(Require, disk), "The least free disk space, such as 100Gi" },
    { "gpus", &field_count, offsetof(Require, gpus), "The least number of GPUs" },
    { 0 },
};

const Shape require_shape = { require_fields, sizeof(Require) };
