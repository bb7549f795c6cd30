#pragma once

#include "check/health/inspection.h"

enum { WHOLE_BOARD = 8 }; /* GPUs */

void health_judge_board(const Inspection *inspection);
