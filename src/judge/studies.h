/* The questions that several cases answer together. Each function comes after the cases have been judged. */
#pragma once

#include "model/answers.h"

void judge_sweeps(Result *result);

/* Also withholds judgement from a case whose neighbours were not really beside it. */
void judge_interference(Result *result);

void judge_fleet(Result *result);

/* For judge_fleet: gives each case its standing. */
void judge_peers(Result *result);
