/* The nodes of the ssh engine: those that the user names, each as its own server describes it. */
#pragma once

#include "engine/engine.h"

/* Resolves each choice of nodes in NEEDS, and returns a survey whose nodes have only names and labels. It
 * reaches none of them. The chosen ones become the session's `surveyed`. */
Survey *ssh_name_nodes(Session *session, SuiteNeeds *needs);

/* These are operations of an Engine. */
Survey *ssh_nodes(Session *session, const SurveyRequest *request);
bool ssh_reaches(const Session *session, const Case *bench_case, const Node *planned, Error **err);
