/* What the commands that run or read a run have in common. */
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
      "The image for builtins, such as one from `seatrial image push`" }
#define NETWORK_OPTION(type) \
    { "network", 0, OPTION_TEXT, offsetof(type, overrides.network), "NAME", \
      "The pods' fast network, such as infiniband, roce, efa or tcpxo, or a file" }
// clang-format on

/* NAME is a suite's file, a built-in suite, or a hep-score config. */
Suite *command_load_suite(const char *name, const Overrides *overrides, Problems *problems);

/* The result of the run in PATH, a directory or a zip, or NULL after printing why not. */
const Result *command_read_result(const char *path, Pool *pool);

/* Carries out RUN with progress, and saves and returns its result. ERR says if it could not be finished or
 * saved. */
Result *command_execute_quietly(Run *run, char **json, Error **err);

/* As command_execute_quietly, but prints the result and returns the exit code. DIR is as the user would type
 * it. METRICS_FILE may be NULL. */
int command_execute(Run *run, const char *dir, bool json, const char *metrics_file);
