/* Builds a result's list of suspects: the nodes, links and racks to blame, each with its evidence. */
#pragma once

#include "model/answers.h"

typedef struct Suspects Suspects;

/* POOL owns it. The suspects themselves go into RESULT, and last as long as that does. */
Suspects *suspects_new(Result *result, Pool *pool);

/* Adds EVIDENCE, unless it is NULL, to the suspect of that KIND and NAME, which is made if it is new. If
 * EVIDENCE fell short of its peers, this is what fails it. */
Suspect *suspects_accuse(Suspects *suspects, SuspectKind kind, const char *name, const char *conclusion,
                         CaseResult *evidence);

/* Blames a case that fell short, and is no pair, on its one node, on its rack, or else on the fabric. */
void suspects_accuse_team(Suspects *suspects, CaseResult *each);

/* Blames NODE, of EVIDENCE's team, for the ODDITY of its hardware. */
void suspects_accuse_odd_node(Suspects *suspects, const Node *node, const char *oddity, CaseResult *evidence);

/* Blames the nodes of EACH whose own logs show why it failed. Where all went astray alike none is a suspect,
 * and the first such case speaks for the rest. */
void suspects_accuse_strays(Suspects *suspects, CaseResult *each);

Suspect *suspects_find(const Suspects *suspects, SuspectKind kind, const char *name); /* or NULL */

/* Puts them in the order in which reports show them. */
void suspects_sort(Suspects *suspects);

/* Adds NODE to the nodes of SUSPECT, unless it is among them. */
void suspects_include(Suspects *suspects, Suspect *suspect, const Node *node);
