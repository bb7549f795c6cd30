/* The groups of rules, a file for each. rules.c calls them in order. */
#pragma once

#include "check/rules/rules.h"
#include "gpu/driver.h"
#include "kube/cluster/cluster.h"

/* For a node that has MachineDetails. */
void rules_judge_machine(Subject *subject, const RuleInput *input);
/* BEFORE is NULL, or the same node before a load: then counters are judged by their increase, and a GPU that
 * has vanished fails. */
void rules_judge_gpus(Subject *subject, const GpuDriver *driver, const GpuDriver *before);

/* For a node that has KubeDetails, and for its cluster once the nodes are in the checkup. */
void rules_judge_kube_node(Subject *subject, const RuleInput *input);
void rules_judge_conditions(Subject *subject, const RuleInput *input);
void rules_judge_operand(Subject *subject, const Operand *operand, bool gpus_work);
void rules_judge_rdma_offer(Subject *subject, const Needs *needs);
void rules_judge_network(Subject *subject, const Cluster *cluster, const Needs *needs);
void rules_judge_cluster(Checkup *checkup, const RuleInput *input);

/* For the nodes of any source. */
bool rules_select(const Node *node, const RuleInput *input); /* whether the check is about NODE */
void rules_judge_fit(Subject *subject, const RuleInput *input);
void rules_judge_placements(Subject *whole, const RuleInput *input);
void rules_judge_node_count(Subject *whole, const RuleInput *input);
void rules_judge_require(Subject *subject, const Require *require);

/* Compares dotted numbers as far as BOUND goes, so 535.104.05 equals 535 and 535.104.5. */
int version_compare(const char *version, const char *bound);
