/* Gathers facts and puts them through the rules, for `seatrial check` and before a run. */
#pragma once

#include "model/checkup.h"
#include "probe/needs.h"

struct Kube;

/* Each adds to CHECKUP, which the caller finishes. SECONDS is for each driver or registry to answer. */
bool check_files(Checkup *checkup, const Needs *needs, const GPtrArray *paths, Error **err);
void check_host(Checkup *checkup, const Needs *needs, const char *root, double seconds);
void check_cluster(Checkup *checkup, const Needs *needs, struct Kube *kube, double seconds);
/* For an engine whose nodes cannot be seen from here. */
void check_unseen(Checkup *checkup, const Needs *needs);

/* Returns the findings that are no pass: [{layer, status: warn|fail|unknown, message, hint, nodes:
 * [NAME...]}]. One that fails keeps the cases on its nodes from running, or every case if it names no node.
 * RECORD has its cases; HOST is this machine's inventory; DIR is where results go; CLUSTER is NULL for a
 * local engine. */
json_t *check_before_run(const Record *record, const json_t *host, const char *dir, struct Kube *cluster);
