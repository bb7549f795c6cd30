/* The parts of result.json that have files of their own. */
#pragma once

#include "model/answers.h"

json_t *sweeps_json(const Result *result);
json_t *interference_json(const Result *result);
json_t *fleet_json(const Result *result);
