/* The questions that several cases answer together. Each function comes after the cases have been judged. */
#pragma once

#include "model/answers.h"

void judge_sweeps(Result *result);

/* Also withholds judgement from a case whose neighbours were not really beside it. */
void judge_interference(Result *result);

/* These say what the evidence proves, and so come last, once the cases have their flags. */
void judge_sweep_answers(Result *result);
void judge_slowdown_answers(Result *result);
