/* A Delivery lists the kinds of hardware in a fleet. Nodes of one kind are each other's peers. A node that
 * differs from all the rest has probably lost a part, so it is judged as the kind that it should have
 * been. */
#pragma once

#include "fleet/like.h"

typedef struct Delivery Delivery;

/* These describe the nodes that LIKE ran on, and the nodes of WORKLOAD's later stage. A retest uses the
 * delivery of the first run, which had the whole fleet. POOL owns the result. */
Delivery *delivery_of_cases(const Record *record, const LikeCases *like, Pool *pool);
Delivery *delivery_of_stage(const Record *record, const Workload *workload, Pool *pool);

/* Returns the engine that described the nodes. In a retest, that is the engine of the first run. */
const char *delivery_source(const Suite *suite);

/* Returns the interned name of the kind that NODE is judged as, such as "H100, 96 CPUs, 8 GPUs". Baselines
 * are saved under this name, so its format must not change. */
const char *delivery_kind(Delivery *delivery, const Node *node);

/* Returns a clause that says how NODE differs from the rest, or NULL. The delivery's pool owns it. */
const char *delivery_oddity(Delivery *delivery, const Node *node);

/* The number of different kinds that the nodes are judged as. */
guint delivery_kind_count(const Delivery *delivery);

/* Adds DELIVERY to SAVED, which becomes fleet.retest.delivery. */
void delivery_save(const Delivery *delivery, json_t *saved);
