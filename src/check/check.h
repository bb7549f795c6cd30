/* Gathers facts and puts them through the rules, for `seatrial check` and before a run. */
#pragma once

#include "model/checkup.h"
#include "node/needs.h"

struct Kube;

/* Each adds to CHECKUP, which the caller finishes. SECONDS is for each driver or registry to answer. */
bool check_files(Checkup *checkup, const Needs *needs, const GPtrArray *paths, Error **err);
void check_host(Checkup *checkup, const Needs *needs, const char *root, double seconds);
void check_cluster(Checkup *checkup, const Needs *needs, struct Kube *kube, double seconds);
/* For nodes that an engine has itself put in CHECKUP. */
void check_surveyed(Checkup *checkup, const Needs *needs);

/* Returns the findings that are no pass: [{layer, status: warn|fail|unknown, message, hint, nodes:
 * [NAME...]}]. One that fails keeps the cases on its nodes from running, or every case if it names no node.
 * RECORD has its cases; DIR is where results go; a cluster's engine gives
 * either CLUSTER or the nodes that it has surveyed, in CHECKUP, which is otherwise empty. */
json_t *check_before_run(const Record *record, const char *dir, struct Kube *cluster, Checkup *checkup);
