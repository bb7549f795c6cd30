/* What a suite asks of every node that it uses. Zero means no requirement. */
#pragma once

typedef struct {
    double cpus, memory, disk;
    long gpus;
} Require;
