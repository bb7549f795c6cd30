/* The questions that several cases answer together. Call these after the cases have been judged. */
#pragma once

#include "model/answers.h"

void judge_contrasts(Result *result);
void judge_sweeps(Result *result);

/* The throughput of POINT over that of OTHER, round by round, with an interval that misses with CHANCE. */
Interval sweep_ratio(const Sweep *sweep, const SweepPoint *point, const SweepPoint *other, double chance);

/* Finds the slowdowns. A case whose neighbours did not run for nearly all of its time becomes unproven. */
void judge_interference(Result *result);

/* These draw the conclusions, so call them last, once the cases have their flags. */
void judge_sweep_answers(Result *result);
void judge_slowdown_answers(Result *result);
