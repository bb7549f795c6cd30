/* The parts of a suite that only the ssh engine reads. docs/ssh.md explains each key. */
#pragma once

#include "base/data/fields.h"

/* Keys of `engine:`. */
typedef struct {
    const char *node_dir; /* NULL for the first of the usual places that will do */
} SshSettings;

extern const Shape ssh_shape;
