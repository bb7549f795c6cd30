#pragma once

#include "model/result.h"

/* Appends to RESULT's warnings what is doubtful but changes no verdict. */
void judge_warn(Result *result);
