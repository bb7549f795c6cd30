/* The rules of `seatrial check`. They see only facts, and so judge a live system and a saved one alike. */
#pragma once

#include "kube/cluster/cluster.h"
#include "node/machine.h"

/* Each adds its nodes and findings to CHECKUP. */
void rules_judge_machine(Checkup *checkup, const Machine *machine, const Needs *needs);
void rules_judge_cluster(Checkup *checkup, const Cluster *cluster);

/* Parts of those. */
void rules_judge_gpus(Subject *subject, const NvidiaDriver *nvidia);
void rules_judge_node(Subject *subject, const ClusterNode *node, const Cluster *cluster);
void rules_judge_operand(Subject *subject, const Operand *operand, bool gpus_work);
bool rules_select(const ClusterNode *node, const Cluster *cluster); /* whether the check is about NODE */
void rules_judge_fit(Subject *subject, const ClusterNode *node, const Cluster *cluster);
void rules_judge_network(Subject *subject, const ClusterNode *node, const Cluster *cluster,
                         const Placement *placement);
void rules_judge_placements(Subject *whole, const Cluster *cluster);
void rules_judge_require(Subject *subject, const Require *require);

/* Compares dotted numbers as far as BOUND goes, so 535.104.05 equals 535 and 535.104.5. */
int version_compare(const char *version, const char *bound);
