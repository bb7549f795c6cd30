/* Applies the rules to what is known about the nodes, for `seatrial check` and before a run. */
#pragma once

#include "check/saved/saved.h"
#include "model/checkup.h"
#include "model/survey.h"

HealthOptions check_health_options(const SuiteNeeds *needs, Since since);

/* Takes a snapshot of this MACHINE, and adds what it shows to the machine's findings. It waits for slow tools
 * only if DEEP is true. */
void check_own_snapshot(Node *machine, const SurveyRequest *request, Since since, bool deep);

/* Returns the Nodes of SURVEY that a check with NEEDS covers, in the pool of NEEDS. */
GPtrArray *check_select(const Survey *survey, const SuiteNeeds *needs);

/* SEEN has the Nodes that health_examine made from snapshots. Merges each into the node of the same name in
 * SURVEY. */
void check_merge_snapshots(const Survey *survey, const SuiteNeeds *needs, const GPtrArray *seen);

/* Each of these resolves `each_gpu: auto` in NEEDS, and adds findings to CHECKUP. The caller then calls
 * checkup_finish. */
bool check_files(Checkup *checkup, SuiteNeeds *needs, const GPtrArray *paths, Since since, Error **err);
void check_saved(Checkup *checkup, SuiteNeeds *needs, const SavedFacts *saved);
void check_survey(Checkup *checkup, const Survey *survey, const SurveyRequest *request);

/* Returns the RunFindings for a run with NEEDS, leaving out those that pass. They are in the pool of
 * NEEDS. */
GPtrArray *check_before_run(const Survey *survey, const SuiteNeeds *needs);

/* Returns the Findings about the one machine of SURVEY, in the pool of NEEDS. Those about whether it has what
 * NEEDS asks for are left out, since the runner that plans for the machine makes them. */
GPtrArray *check_node_itself(const Survey *survey, SuiteNeeds *needs, bool before_run);
