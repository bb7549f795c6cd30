/* Reads the tables of expected figures and floors for known hardware. */
#pragma once

#include "base/data/fields.h"
#include "model/suite.h"

/* Reads hardware/expected.yaml, which is compiled in. */
void hardware_read_shipped(HardwareTable *table, Reading *reading);

/* Adds the file at PATH to TABLE. Its entries take the place of those with the same names. */
void hardware_add_file(HardwareTable *table, const char *path, Reading *reading);

/* Reports, at AT, each figure in the suite's own table that is misspelt, and so would never be applied. */
void hardware_check_figures(const Suite *suite, Position at, Reading *reading);
