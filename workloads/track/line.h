/* Reads the line JSON of Xtrack and pysixtrack. Physics that is not modelled is an error, never skipped. */
#pragma once

#include "base/data/json.h"
#include "workloads/track/lattice.h"

/* Errors start with PATH, and the lattice is named after its last part. */
Lattice *line_from_json(const char *path, const json_t *root, Error **err);
Lattice *line_read(const char *path, Error **err);
