/* Builds a result's list of suspects: the nodes, links and racks to blame, each with its evidence. */
#pragma once

#include "model/answers.h"

typedef struct Suspects Suspects;

/* POOL owns the builder. The suspects themselves go into RESULT, and live as long as it does. */
Suspects *suspects_new(Result *result, Pool *pool);

/* Finds or creates the suspect with that KIND and NAME, and adds EVIDENCE to it unless that is NULL. If
 * EVIDENCE lags behind its peers, this is where it gets its broken claim. */
Suspect *suspects_accuse(Suspects *suspects, SuspectKind kind, const char *name, const char *conclusion,
                         CaseResult *evidence);

/* Blames a case that fell short, and is not a pair, on its one node, on its rack, or else on the fabric. */
void suspects_accuse_team(Suspects *suspects, CaseResult *each);

/* Blames NODE, of EVIDENCE's team, for the ODDITY of its hardware. */
void suspects_accuse_odd_node(Suspects *suspects, const Node *node, const char *oddity, CaseResult *evidence);

/* Blames the nodes of the case EACH whose own logs show why it failed. If all of its nodes show the same
 * fault, none is a suspect, and only the first case with that reason is reported. */
void suspects_accuse_for_transport(Suspects *suspects, CaseResult *each);

Suspect *suspects_find(const Suspects *suspects, SuspectKind kind, const char *name); /* or NULL */

/* Puts them in the order in which reports show them. */
void suspects_sort(Suspects *suspects);

/* Adds NODE to the nodes of SUSPECT, unless it is among them. */
void suspects_include(Suspects *suspects, Suspect *suspect, const Node *node);
