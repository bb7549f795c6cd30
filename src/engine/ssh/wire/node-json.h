/* A Node as its own server describes it. Unlike the journal's form, this has all that `check` judges. */
#pragma once

#include "model/node.h"

json_t *node_to_survey_json(const Node *node);

/* Fills in all of NODE but its name and labels. POOL keeps OBJECT. */
void node_read_survey_json(Node *node, json_t *object, Pool *pool);
