/* A machine that cases run on. */
#pragma once

#include "model/suite.h"

typedef struct {
    const char *name; /* NULL where a scheduler chooses */
    int cpus, gpus;   /* usable; 0 if unknown */
    Vendor gpu_vendor;
    /* These may be NULL. */
    const char *hardware; /* its model of machine, CPU or GPU: whatever must be alike for it to be a peer */
    const char *group;    /* its rack, or its value of the label that a workload spans by */
    json_t *serials;      /* an object of strings that tell which machine this is */
    json_t *labels;       /* an object of strings, for targets_group; it is not saved */
} Target;

json_t *target_to_json(const Target *target);
Target target_from_json(const json_t *object); /* which it points into */

/* Makes ANY, a node that a scheduler is yet to choose, stand for NODE too: it has the most GPUs that any has,
 * and the CPUs that all have. */
void target_stand_for(Target *any, const Target *node);

/* Sets the group of each Target from its LABEL. NULL or SPAN_TOPOLOGY takes the narrowest well-known one that
 * some two nodes share. */
void targets_group(const GPtrArray *targets, const char *label);
