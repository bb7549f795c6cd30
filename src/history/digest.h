/* All that a history needs of one run, which is about a thousandth of a fleet's journal and snapshots:
 *
 *   {"id", "suite", "started", "finished", "verdict", "steps", "retest",
 *    "conditions": [SET...],
 *    "nodes": [{"name", "node": N, "serials": N}],
 *    "figures": [{"workload", "revision", "params", "label", "metric", "unit", "lower", "weakest",
 *                 "settings": N, "values": [NODE, VALUE, SAMPLES, DISTURBED, DEVICE, SOFTWARE, NODE...]}],
 *    "tested": [NAME...], "suspects": [{"kind", "name", "nodes", "evidence"}]}
 *
 * N, DEVICE and SOFTWARE are indices into "conditions", and NODE is one into "nodes". */
#pragma once

#include "model/result.h"

/* It goes up whenever a digest's form or meaning changes, and saved ones are then passed over. */
enum { DIGEST_FORMAT = 2 };

enum { CELL_NODE, CELL_VALUE, CELL_SAMPLES, CELL_DISTURBED, CELL_DEVICE, CELL_SOFTWARE, CELL_COUNT };

json_t *digest_of_result(const Result *result);

/* Of names, in POOL: whose series a case's figures belong to. They are its nodes, or else its whole team. */
GPtrArray *digest_owners(const Record *record, const Case *bench_case, Pool *pool);

/* What must be the same for two values to be of one figure. The caller frees it. */
char *figure_key(const char *workload, int revision, const json_t *params, const char *metric,
                 const char *unit, bool lower, bool weakest);
