/* What a verdict covers and what it does not, for the reports of runs, checks and comparisons. */
#pragma once

#include "base/data/json.h"
#include "model/claim.h"

/* Of text: a clause for each of the CLAIMS in that STATE, ordered by topic. Claims with the same text share
 * one clause, which counts them in UNITs such as "case". With a NULL UNIT it has no count. */
GPtrArray *claims_clauses(const GPtrArray *claims, ClaimState state, const char *unit, Pool *pool);

/* Appends the paragraphs "covered" and "not covered" for a terminal of that WIDTH. */
void claims_append_coverage(GString *out, const GPtrArray *claims, const char *unit, size_t width);

/* [{topic, state, text, hint, count}], with those that weigh most first. */
json_t *claims_json(const GPtrArray *claims);
