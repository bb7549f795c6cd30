/* Metrics that a tool reports for each GPU or path of a node. */
#pragma once

#include "readers/tool-run.h"

/* VALUES maps each part's name to a number. The metric is the worst of them, since a sum or a mean would hide
 * a slow part, and the attempt lists them all as its parts. Adds nothing if VALUES is empty. */
void tool_run_add_parts(ToolRun *run, const char *metric, json_t *values, Measure measure);

/* Lists the parts of OTHER in RUN too, for the metrics that RUN does not have yet. */
void tool_run_take_parts(ToolRun *run, const ToolRun *other);
