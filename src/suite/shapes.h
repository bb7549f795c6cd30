/* The field tables of a suite, shared by the files of this folder. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

#define NAME_PATTERN "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$"
#define NAME_EXAMPLE "up to 100 letters, digits, '_', '-' and '.'"

/* A key of a matrix, which may be that of a server. */
#define PARAMETER_PATTERN "^([A-Za-z0-9_.-]+\\.)?[A-Za-z_][A-Za-z0-9_]*$"

enum {
    MOST_RUNS = 1000000,
    MOST_COPIES = 4096,
    MOST_POINTS = 10000,
    MOST_WORKLOADS = 1000,
    MOST_METRICS = 1000
};

extern const Shape suite_shape, workload_shape, metric_shape, policy_shape, nodes_shape, resources_shape;
extern const Shape require_shape, mount_shape;
extern const Shape telemetry_shape, tune_shape, hardware_shape;
extern const Shape interference_shape, span_shape, fleet_shape;

extern const FieldType field_regex; /* const char *; .min is the number of groups that it must capture */

/* Converts METRIC's gate to the unit of its samples, if that is known yet, and checks that min is not above
 * max. */
void metric_settle_gate(Metric *metric, Position at, Reading *reading);

/* Checks that every key of the mapping MAP[KEY] is the name of an engine. */
void check_engine_names(const YamlNode *map, const char *key, Reading *reading);

/* Applies the rules that need the whole suite, with the command line's changes. MAP is the workload's
 * mapping, and LEVEL is the chosen level or NULL. */
void workload_check_in_suite(const Workload *workload, const Suite *suite, const Level *level,
                             const YamlNode *map, Reading *reading);
void interference_check(const Suite *suite, const YamlNode *root, Reading *reading);
