/* The keys of `require:`. */
#include "suite/shapes.h"

#define BOUND " *([<>]=?|[=!]?=)? *[0-9]+(\\.[0-9]+)* *"

static const Field require_fields[] = {
    { "cpus", &field_quantity, offsetof(Require, cpus), "The least number of usable CPUs" },
    { "memory", &field_quantity, offsetof(Require, memory), "The least memory, such as 16Gi" },
    { "disk", &field_quantity, offsetof(Require, disk), "The least free disk space, such as 100Gi" },
    { "gpus", &field_count, offsetof(Require, gpus), "The least number of healthy GPUs" },
    { "gpu_model", &field_text, offsetof(Require, gpu_model),
      "Whole words that every GPU's name must contain, such as H100", .pattern = "[A-Za-z0-9]",
      .example = "name a model, such as H100 or A100-SXM4" },
    { "gpu_memory", &field_quantity, offsetof(Require, gpu_memory),
      "The least memory of each GPU, such as 80G" },
    { "driver", &field_text, offsetof(Require, driver),
      "The oldest acceptable GPU driver, or bounds on its version", .pattern = "^" BOUND "(," BOUND ")*$",
      .example = "write 535 for that or later, or \">=535.104, <560\"" },
    { "rdma_ports", &field_count, offsetof(Require, rdma_ports), "The least number of active RDMA ports" },
    { "nodes", &field_count, offsetof(Require, nodes), "The least number of selected nodes that are up" },
    { 0 },
};

const Shape require_shape = { require_fields, sizeof(Require) };
