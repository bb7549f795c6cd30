/* Checks whether a Kubernetes cluster's nodes can get each of a suite's images. Only `seatrial check` needs
 * this: a run finds out by having the nodes pull them. */
#pragma once

#include "model/checkup.h"
#include "model/survey.h"

/* RUN is the command that would run REQUEST's suite, for a hint. */
void check_images(Checkup *checkup, const Survey *survey, const SurveyRequest *request, const char *run);
