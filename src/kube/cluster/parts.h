/* What the files that read a cluster's objects share. An object may come from any file, so every field can be
 * missing or of the wrong type. */
#pragma once

#include "kube/cluster/cluster.h"

Node *cluster_node(Cluster *cluster, const char *name); /* made if need be */

/* These return copies that last as long as the cluster. Equal texts share memory, and NULL stays NULL. */
const char *cluster_text(Cluster *cluster, const char *text);
const char *cluster_text_at(Cluster *cluster, const json_t *object, const char *path);
const char *cluster_printf(Cluster *cluster, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A quantity, which hand-written YAML may give as a number. NaN if it is neither. */
double object_amount(const json_t *value);

/* Whose GPUs RESOURCE counts, or NULL if it is another kind of resource. */
const GpuVendor *resource_vendor(const Cluster *cluster, const char *resource);
PluginResource *node_resource(Cluster *cluster, Node *node, const char *resource); /* made if need be */
