/* Which teams each stage of a fleet is made of, and which nodes a workload is not for. */
#pragma once

#include "model/record.h"

/* STAGE_PORTS tests single nodes too. It comes after STAGE_ALONE because only a node's snapshot tells whether
 * it has RDMA ports. */
typedef enum { STAGE_ALONE, STAGE_PORTS, STAGE_PAIRS, STAGE_GROUPS, STAGE_ALL } Stage;

Stage stage_of(const Workload *workload);

/* Whether WORKLOAD is restricted to the CPUs, as by --sweep device=cpu, even on nodes that have GPUs. */
bool stage_keeps_to_cpus(const Workload *workload);

/* Returns those of NODES that have what WORKLOAD's `only_with` asks for, as far as the engine can tell. */
const GPtrArray *stage_nodes_for(const Workload *workload, const GPtrArray *nodes, Pool *pool);

/* Returns the nodes of a later stage that have what its `only_with` asks for, also according to their
 * snapshots. The array is empty if they are too few for a team. */
GPtrArray *stage_nodes(const Record *record, const Workload *workload, Pool *pool);

/* Returns the teams of WORKLOAD's later stage, without the nodes in the set UNUSABLE, which may be NULL. */
const GPtrArray *stage_teams(const Record *record, const Workload *workload, GHashTable *unusable, Pool *pool,
                             Error **err);

/* Records which teams have been planned for each workload. */
typedef struct TeamHistory TeamHistory;

TeamHistory *team_history_new(const Record *record, Pool *pool);
void team_history_add(TeamHistory *history, const Workload *workload, const GPtrArray *team);

/* Whether WORKLOAD has yet to run on some node of TEAM. After a resume, that may be just a few. */
bool team_is_new(const TeamHistory *history, const Workload *workload, const GPtrArray *team);

/* Whether TEAM may skip WORKLOAD, because it has run the same command in an earlier stage. */
bool team_repeats(const TeamHistory *history, const Workload *workload, const GPtrArray *team);
