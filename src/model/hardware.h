/* What healthy hardware should do: the table that seatrial ships, or one of the user's. docs/expected.md
 * explains each key. */
#pragma once

#include "base/pool.h"

#include <stdbool.h>

/* Without a floor of its own, a figure gets this share of what is expected. That catches half speed. */
#define USUAL_FLOOR 0.6

/* A number that is not given is 0. */
typedef struct {
    const char *name; /* "fp64"; or WORKLOAD.METRIC, for just that metric */
    double expected, floor;
    double ceiling; /* in place of a floor, where lower is better */
    double peak;
    long revision; /* of the builtin that measured it; 0 if the figure applies to any revision */
    const char
        /* for a share of a link: names the model's figure that caps it. A model without that figure has no
         * floor */
        *at_most;
    const char *source;
} HardwareFigure;

typedef struct {
    const char *name;   /* "H100 SXM" */
    const char **names; /* other names by which its driver may call it */
    long units;         /* if not 0, only a device with so many compute units is of this model */
    double memory;
    const char *pcie, *links, *source;
    GPtrArray *figures; /* of HardwareFigure */
} HardwareModel;

typedef struct {
    bool enabled;
    GPtrArray *models;  /* of HardwareModel */
    GPtrArray *figures; /* of HardwareFigure: those that apply to any model */
    GPtrArray *shares;  /* of HardwareFigure, as shares of a link's own rate */
} HardwareTable;

static inline bool hardware_has_entries(const HardwareTable *table)
{
    return array_length(table->models) || array_length(table->figures) || array_length(table->shares);
}

/* What healthy hardware gives for one figure. BASIS is NULL where that is not known. */
typedef struct {
    const char *basis; /* whose figure it is: "the H100 SXM", "its 400 Gb/s link" */
    double expected;
    double limit;  /* the floor; or the ceiling, where lower is better */
    bool stated;   /* it is from the user's table */
    long revision; /* as in HardwareFigure */
    double peak;   /* the data sheet's, or 0 */
} Expectation;

/* What was measured, and on what. */
typedef struct {
    const char *workload, *metric, *unit;
    bool lower;         /* lower is better */
    const char *figure; /* the name of the metric's figure in the table */
    const char *device; /* as its driver calls it, or NULL */
    int units;          /* -1 if unknown */
    double link;        /* the rate of its own link, or NaN */
} HardwareQuery;

/* OWN is the user's table, which takes precedence over the SHIPPED one. The result's texts are interned. */
Expectation hardware_expect(const HardwareTable *own, const HardwareTable *shipped,
                            const HardwareQuery *query);

/* These return NULL if there is none. */
const HardwareModel *hardware_model(const HardwareTable *table, const char *device, int units);
/* An entry of OWN also matches if it has the name that SHIPPED gives to the device's model. */
const HardwareModel *hardware_own_model(const HardwareTable *own, const HardwareTable *shipped,
                                        const char *device, int units);
