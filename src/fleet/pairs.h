/* What the tests of pairs say about nodes, links and racks, and which tests would say more. */
#pragma once

#include "model/answers.h"

/* TESTS is of CaseResult: those of one workload of two nodes, with one choice of parameters. Adds to RESULT's
 * suspects and retests. */
void judge_pairs(Result *result, const GPtrArray *tests);

/* Adds EVIDENCE to the suspect of that KIND and NAME, which is made if it is new, and fails the case if it is
 * poor. */
Suspect *fleet_accuse(Result *result, SuspectKind kind, const char *name, const char *conclusion,
                      CaseResult *evidence);
void suspect_include(Suspect *suspect, const Node *node);
