/* A move is one node's part in a change of one figure, with what else changed on that node then. */
#pragma once

#include "history/fit.h"

typedef struct {
    const SeriesFit *fit;
    Shift shift; /* with FIRST moved to where the conditions changed, if the figures leave room for that */
    bool test_changed;
    GPtrArray *conditions; /* of ConditionChange, without their nodes */
} Move;

/* The moves of one figure that seem to come from a single event. */
typedef struct {
    PastFigure *figure;
    GPtrArray *moves;  /* of Move, one for each node; never empty */
    const Move *fleet; /* the move of the fleet's own series, or NULL */
    bool gradual, test_changed;
    guint first, last, earliest,
        latest; /* indices of runs, with the meanings that a LevelChange gives them */
} MoveGroup;

/* Adds to GROUPS the MoveGroups of a figure. */
void moves_group(const FigureFit *whole, GPtrArray *groups, Pool *pool);

/* Whether two groups, of any figures, may have happened at the same time. */
bool groups_coincide(const MoveGroup *one, const MoveGroup *other);

bool condition_changes_equal(const void *one, const void *other);
