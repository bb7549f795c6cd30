/* The questions that several cases answer together. Each function comes after the cases have been judged. */
#pragma once

#include "model/answers.h"

void judge_contrasts(Result *result);
void judge_sweeps(Result *result);

/* The throughput of POINT over that of OTHER, round by round, with an interval that misses with CHANCE. */
Interval sweep_ratio(const Sweep *sweep, const SweepPoint *point, const SweepPoint *other, double chance);

/* Also withholds judgement from a case whose neighbours were not really beside it. */
void judge_interference(Result *result);

/* These say what the evidence proves, and so come last, once the cases have their flags. */
void judge_sweep_answers(Result *result);
void judge_slowdown_answers(Result *result);
