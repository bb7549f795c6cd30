/* What a workload's summary says beyond its scores: the device that it ran on, the parts of the node behind
 * each score, and which figure of the hardware each is held to. In JSON it is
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
    double link;         /* the rate of its own link, or NaN */
    const char *kind;    /* only parts of one kind, with one link, are each other's peers. May be NULL */
    const char *serial;  /* or NULL */
    const char *gpus[2]; /* the UUIDs of the GPU that it is, or of the two that it joins; otherwise NULL */
} PartSample;

typedef struct {
    const char *metric, *figure;
    double link; /* or NaN */
} FigureChoice;

typedef struct {
    const char *device; /* or NULL */
    int units;          /* or -1 */
    GArray *parts;      /* of PartSample */
    GArray *figures;    /* of FigureChoice */
} Breakdown;

/* A part that is malformed is an error, since to pass over it could hide a slow one. */
Breakdown *breakdown_from_json(const json_t *object, Error **err);
json_t *breakdown_to_json(const Breakdown *breakdown);

void breakdown_free(Breakdown *breakdown);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Breakdown, breakdown_free)

/* For a member that is a Breakdown *, which the struct then owns. */
extern const JsonType json_as_breakdown;

/* What BREAKDOWN, which may be NULL, chose for METRIC; or else the figure of the same name. */
FigureChoice breakdown_figure(const Breakdown *breakdown, const char *metric);
