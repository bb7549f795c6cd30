/* Gathers the facts about a cluster from its API server. It only reads. */
#pragma once

#include "kube/cluster/cluster.h"
#include "kube/kube.h"

/* What cannot be read is noted on WHOLE as unknown. */
void live_gather(Cluster *cluster, Kube *kube, Subject *whole);

/* Asks the registry of each of SUITE's images whether it has it. */
void live_check_images(const Suite *suite, double seconds, Subject *whole);
