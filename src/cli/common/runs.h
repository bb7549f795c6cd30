/* Helpers shared by the commands that start, resume or read a run. */
#pragma once

#include "run/saved.h"
#include "suite/overrides.h"

/* The options that say where a suite runs, for a TYPE that has Overrides. */
// clang-format off
#define PLACE_OPTIONS(type) \
    { "context", 0, OPTION_TEXT, offsetof(type, overrides.context), "NAME", "The kubeconfig context" }, \
    { "namespace", 'n', OPTION_TEXT, offsetof(type, overrides.namespace), "NAME", "The Kubernetes namespace" }, \
    { "partition", 0, OPTION_TEXT, offsetof(type, overrides.partition), "NAME", "The Slurm partition" }, \
    { "account", 0, OPTION_TEXT, offsetof(type, overrides.account), "NAME", "The Slurm account" }, \
    { "reservation", 0, OPTION_TEXT, offsetof(type, overrides.reservation), "NAME", "The Slurm reservation" }, \
    { "builtin-image", 0, OPTION_TEXT, offsetof(type, overrides.builtin_image), "IMAGE", \
      "The image for built-in workloads, such as one from `seatrial image push`" }
#define NETWORK_OPTION(type) \
    { "network", 0, OPTION_TEXT, offsetof(type, overrides.network), "NAME", \
      "The pods' fast network: a name such as infiniband, roce, efa or tcpxo, or a file" }
#define TAG_OPTION(type) \
    { "tag", 0, OPTION_LIST, offsetof(type, tags), "KEY=VALUE", "A label for the reports; may be repeated" }
#define POWER_COMMAND_OPTION(offset) \
    { "power-command", 0, OPTION_TEXT, offset, "STRING", \
      "A shell command that prints the node's power in watts, for a score per watt" }
// clang-format on

/* Returns the `origin` object for a new run's header, with TAGS, which may be NULL. Returns NULL after
 * printing an error if a tag is malformed. */
json_t *command_origin(const GPtrArray *tags);

/* NAME is a suite's file, a built-in suite, or a hep-score config. */
Suite *command_load_suite(const char *name, const Overrides *overrides, Problems *problems);

/* The result of the run in PATH, a directory or a zip, or NULL after printing why not. */
const Result *command_read_result(const char *path, Pool *pool);

/* Executes RUN, showing only its progress, then saves the result and returns it. ERR is set if the run could
 * not be finished or saved. */
Result *command_execute_quietly(Run *run, char **json, Error **err);

/* As command_execute_quietly, but prints the result and returns the exit code. DIR is as the user would type
 * it. METRICS_FILE may be NULL. */
int command_execute(Run *run, const char *dir, bool json, const char *metrics_file);
