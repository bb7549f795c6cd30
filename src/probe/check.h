/* The checks that come before a run. */
#pragma once

#include "model/record.h"

struct Kube;

/* Returns findings: [{layer, status: pass|warn|fail|unknown, message, hint, nodes: [NAME...]}]. One that
 * fails keeps the cases on its nodes from running, or every case if it names no node. RECORD has its
 * cases; HOST is this machine's inventory; DIR is where results go; CLUSTER is NULL for a local engine. */
json_t *check_before_run(const Record *record, const json_t *host, const char *dir, struct Kube *cluster);
