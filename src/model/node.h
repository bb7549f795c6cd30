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
    json_t *labels;       /* an object of strings, for nodes_group; it is not saved */
} Node;

json_t *node_to_json(const Node *node);
Node node_from_json(const json_t *object); /* which it points into */

/* Makes ANY, a node that a scheduler is yet to choose, stand for NODE too: it has the most GPUs that any has,
 * and the CPUs that all have. */
void node_stand_for(Node *any, const Node *node);

/* Sets the group of each Node from its LABEL. NULL or SPAN_TOPOLOGY takes the narrowest well-known one that
 * some two nodes share. */
void nodes_group(const GPtrArray *nodes, const char *label);
