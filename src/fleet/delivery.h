/* The kinds of hardware in a fleet. A kind that several nodes share is a class of peers. A node that differs
 * from the rest of its delivery has probably lost a part, and is held to the kind that it should have been.
 */
#pragma once

#include "fleet/like.h"

typedef struct Delivery Delivery;

/* Of the nodes that LIKE ran on, or that a later stage of WORKLOAD is made from. In a retest it is that of
 * the first run, which had the whole fleet. POOL owns it. */
Delivery *delivery_of_cases(const Record *record, const LikeCases *like, Pool *pool);
Delivery *delivery_of_stage(const Record *record, const Workload *workload, Pool *pool);

/* The engine in whose words the kinds are described. In a retest it is that of the first run. */
const char *delivery_source(const Suite *suite);

/* The kind as which NODE is judged, as in "H100, 96 CPUs, 8 GPUs". It is interned. Baselines are saved under
 * it, so it must not change. */
const char *delivery_kind(Delivery *delivery, const Node *node);

/* How NODE differs from the rest, as a clause in the delivery's pool; or NULL. */
const char *delivery_oddity(Delivery *delivery, const Node *node);

/* How many kinds its nodes are judged as. */
guint delivery_kind_count(const Delivery *delivery);

/* Adds it to SAVED, which is the "delivery" of a retest's settings. */
void delivery_save(const Delivery *delivery, json_t *saved);
