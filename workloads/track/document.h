/* The JSON files that track reads, which may be gzipped. */
#pragma once

#include "base/data/json.h"
#include "workloads/track/beam.h"

/* Refuses more than 64 MiB, packed or unpacked, and more than 4 million values. */
json_t *document_read(const char *path, Error **err);
json_t *document_parse(const char *name, const char *bytes, size_t size, Error **err);

/* Fails with "KEY: expected EXPECTED, found ...". */
bool document_mismatch(const char *key, const char *expected, const json_t *found, Error **err);

/* Reads VALUE, which must be a finite number and is called KEY in an error. */
bool document_number(const char *key, const json_t *value, double *out, Error **err);

/* Reads whichever of p0c, mass0 and q0 OBJECT has, and leaves the others alone. Xtrack writes some of them as
 * arrays of one number. */
bool document_beam(const json_t *object, Beam *beam, Error **err);
