/* Puts what was found of the nodes through the rules, for `seatrial check` and before a run. */
#pragma once

#include "check/saved/saved.h"
#include "model/checkup.h"
#include "model/survey.h"

HealthOptions check_health_options(const SuiteNeeds *needs, Since since);

/* Adds what a snapshot of this MACHINE shows to its findings. Only if DEEP does it wait for slow tools. */
void check_look_inside(Node *machine, const SurveyRequest *request, Since since, bool deep);

/* The Nodes of SURVEY that a check with those NEEDS is about, in the pool of NEEDS. */
GPtrArray *check_select(const Survey *survey, const SuiteNeeds *needs);

/* Adds the nodes that health_examine has SEEN to those of the same names in SURVEY. */
void check_merge_snapshots(const Survey *survey, const SuiteNeeds *needs, const GPtrArray *seen);

/* Each settles NEEDS and adds to CHECKUP, which the caller finishes. */
bool check_files(Checkup *checkup, SuiteNeeds *needs, const GPtrArray *paths, Since since, Error **err);
void check_saved(Checkup *checkup, SuiteNeeds *needs, const SavedFacts *saved);
void check_survey(Checkup *checkup, const Survey *survey, const SurveyRequest *request);

/* The RunFindings that are no pass, for a run with those NEEDS. They are in the pool of NEEDS. */
GPtrArray *check_before_run(const Survey *survey, const SuiteNeeds *needs);

/* The Findings about the one machine of SURVEY, without those that compare it with what NEEDS ask for, which
 * whoever plans for that machine makes. They are in the pool of NEEDS. */
GPtrArray *check_node_itself(const Survey *survey, SuiteNeeds *needs, bool before_run);
