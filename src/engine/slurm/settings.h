/* The parts of a suite that only Slurm reads. docs/slurm.md explains each key. */
#pragma once

#include "base/data/fields.h"

typedef enum { CONTAINER_AUTO, CONTAINER_NONE, CONTAINER_APPTAINER, CONTAINER_PYXIS } SlurmContainer;

/* Keys of `engine:`. NULL leaves it to the site's default. */
typedef struct {
    const char *partition, *account, *qos, *reservation, *gpu_type;
    SlurmContainer container;
    bool shared;
} SlurmSettings;

extern const Shape slurm_shape;
