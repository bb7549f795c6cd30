/* Whether any node of a cluster could run the pods of a resource plan. */
#pragma once

#include "base/data/json.h"

typedef struct {
    long fits, misfits; /* how many nodes satisfy the plan, and how many do not */
    char *first_fit;    /* a node's name, or NULL */
    GString *obstacles; /* why the first few misfits do not, each after a line break */
} SdiSurvey;

void sdi_survey_clear(SdiSurvey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SdiSurvey, sdi_survey_clear)

/* Each fills a zeroed SURVEY for an edited PLAN. PATH has the output of `kubectl get nodes -o json`. CONTEXT
 * is that of a kubeconfig, or NULL for the current one. */
bool sdi_survey_file(const json_t *plan, const char *path, SdiSurvey *survey, Error **err);
bool sdi_survey_cluster(const json_t *plan, const char *context, SdiSurvey *survey, Error **err);

/* Fails, with the obstacles, if no node satisfies the plan called ID. */
bool sdi_survey_check(const SdiSurvey *survey, const char *id, Error **err);
