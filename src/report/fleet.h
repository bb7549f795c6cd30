/* What every format says about a fleet's suspects. */
#pragma once

#include "model/answers.h"
#include "model/checkup.h"

/* For each node that is itself a suspect, the command that keeps work off it. Empty if the engine has no such
 * command. */
json_t *fleet_cordon_commands(const Result *result);

/* The commands that return to service the nodes that a retest has cleared, and no others. */
json_t *fleet_uncordon_commands(const Result *result);

/* By node name: the node's own identifiers, and under "gpus" those of the GPUs that the run saw on it. */
json_t *fleet_serials(const Result *result);

/* The inventory of NODE if it belongs in a report on SUSPECT, or NULL. Those of a whole rack would take
 * pages. */
static inline const NodeInventory *suspect_inventory(const Result *result, const Suspect *suspect,
                                                     const Node *node)
{
    return suspect->kind <= SUSPECT_PAIR ? acceptance_inventory(result->acceptance, node_title(node)) : NULL;
}

/* An inventory also knows bridges, mounts and the like, which matter only if they are to blame. */
static inline bool part_is_listed(const Part *part)
{
    return !part->missing && (part->kind == PART_GPU || part->kind == PART_NIC || part->kind == PART_DISK);
}
