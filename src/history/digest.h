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

/* Raise this whenever a digest's form or meaning changes. Saved digests of another format are then
 * ignored. */
enum { DIGEST_FORMAT = 2 };

enum { CELL_NODE, CELL_VALUE, CELL_SAMPLES, CELL_DISTURBED, CELL_DEVICE, CELL_SOFTWARE, CELL_COUNT };

json_t *digest_of_result(const Result *result);

/* Of names, in POOL: the owners of the series to which a case's figures belong. An owner is one node or, for
 * a case that spans a rack or all nodes, that whole team. */
GPtrArray *digest_owners(const Record *record, const Case *bench_case, Pool *pool);

/* A key that is equal for values of the same figure. The caller frees it. */
char *figure_key(const char *workload, int revision, const json_t *params, const char *metric,
                 const char *unit, bool lower, bool weakest);
