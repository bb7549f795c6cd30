/* Unpacks what a shim sends (shim/wire.h), piece by piece. An entry takes effect only once its checksum has
 * held, and nothing is written outside the places given. */
#pragma once

#include "base/error.h"
#include "shim/wire.h"

typedef struct {
    const char *results; /* the directory for files */
    const char *output;  /* the file for the output */
    const char *scratch; /* a file on the same file system, for the entry under way */
} ParcelPlaces;

typedef struct {
    char *report, *tail; /* NULL unless they came */
    bool has_output;
    bool complete; /* the rest is set only then */
    Digest digest;
    guint64 files_left, bytes_left;
    bool waiting;
} ParcelContents;

typedef struct Parcel Parcel;

Parcel *parcel_new(const ParcelPlaces *places); /* the strings must outlive it */
void parcel_free(Parcel *parcel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parcel, parcel_free)

/* After a failure the parcel is not to be fed again. */
bool parcel_feed(Parcel *parcel, const char *bytes, size_t size, Error **err);
const ParcelContents *parcel_contents(const Parcel *parcel);
