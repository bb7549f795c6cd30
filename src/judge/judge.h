/* Turns a record into verdicts and a score, using nothing but the record. The work comes in two halves, so
 * that fleet/ can compare the cases with their peers in between. Other callers should use result_from_record,
 * in fleet/fleet.h. */
#pragma once

#include "model/result.h"

/* Judges each case by its outcome and its gates, and answers the sweeps and the study of neighbours. RECORD
 * must outlive the result. */
Result *judge_cases(const Record *record);

/* Gives RESULT its verdict, score, warnings and flags, once no case's verdict can change any more. */
void judge_conclude(Result *result);
