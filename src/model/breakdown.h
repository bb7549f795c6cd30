/* What a workload's summary says beyond its scores: the device that it ran on, the parts of the node behind
 * each score, and the hardware figure that each is compared with. In JSON it is
 *
 *   {"device": "NVIDIA H200", "units": 132,
 *    "parts": {SCORE: [{"name", "value", "link", "kind", "serial", "gpus": [UUID, UUID]}]},
 *    "expect": {SCORE: {"figure", "link"}}}
 *
 * of which a summary has the last two under "report". All of its texts are interned. */
#pragma once

#include "base/data/json-struct.h"

enum { MOST_PARTS = 10000 };

typedef struct {
    const char *metric, *name;
    double value;
    double link;         /* the rate of the part's own link, or NaN */
    const char *kind;    /* parts are peers only if their kind and link are the same. May be NULL */
    const char *serial;  /* or NULL */
    const char *gpus[2]; /* a GPU's UUID, or the UUIDs of the two GPUs that a path joins; otherwise NULL */
} PartSample;

typedef struct {
    const char *metric, *figure;
    double link; /* or NaN */
} FigureChoice;

typedef struct {
    const char *device; /* or NULL */
    int units;          /* the device's compute units, or -1 */
    GArray *parts;      /* of PartSample */
    GArray *figures;    /* of FigureChoice */
} Breakdown;

/* A part that is malformed is an error, since to pass over it could hide a slow one. */
Breakdown *breakdown_from_json(const json_t *object, Error **err);

void breakdown_free(Breakdown *breakdown);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Breakdown, breakdown_free)

/* For a member that is a Breakdown *, which the struct then owns. */
extern const JsonType json_as_breakdown;

/* The figure of the hardware table that BREAKDOWN names for METRIC, or else the figure with METRIC's name.
 * BREAKDOWN may be NULL. */
FigureChoice breakdown_figure(const Breakdown *breakdown, const char *metric);
