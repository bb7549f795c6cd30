/* Which teams each stage of a fleet is made of, and which nodes a workload is not for. */
#pragma once

#include "model/record.h"

/* The ports of a node are tested alone too, but only its snapshot tells whether it has any. */
typedef enum { STAGE_ALONE, STAGE_PORTS, STAGE_PAIRS, STAGE_GROUPS, STAGE_ALL } Stage;

Stage stage_of(const Workload *workload);

/* As with --sweep device=cpu, which tests just the CPUs of nodes that have GPUs. */
bool stage_keeps_to_cpus(const Workload *workload);

/* Those of NODES that WORKLOAD's `only_with` is for, as far as their source tells. */
const GPtrArray *stage_nodes_for(const Workload *workload, const GPtrArray *nodes, Pool *pool);

/* The nodes of a later stage that its `only_with` is for, now that their snapshots are known too. There are
 * none if they are too few to make a team. */
GPtrArray *stage_nodes(const Record *record, const Workload *workload, Pool *pool);

/* The teams of WORKLOAD's later stage, without the nodes that UNUSABLE names. That may be NULL. */
const GPtrArray *stage_teams(const Record *record, const Workload *workload, GHashTable *unusable, Pool *pool,
                             Error **err);

/* The teams that have run, or will, as the cases of each workload. */
typedef struct TeamHistory TeamHistory;

TeamHistory *team_history_new(const Record *record, Pool *pool);
void team_history_add(TeamHistory *history, const Workload *workload, const GPtrArray *team);

/* Whether WORKLOAD has yet to run on some node of TEAM. After a resume, that may be just a few. */
bool team_is_new(const TeamHistory *history, const Workload *workload, const GPtrArray *team);

/* Whether TEAM may leave WORKLOAD out, because it has run the same in an earlier stage. */
bool team_repeats(const TeamHistory *history, const Workload *workload, const GPtrArray *team);
