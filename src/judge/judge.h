/* From a record to verdicts and a score. A function of the record alone. */
#pragma once

#include "model/result.h"

/* RECORD must outlive the result. */
Result *judge_record(const Record *record);

/* Appends to RESULT's warnings what is doubtful but changes no verdict. */
void judge_warn(Result *result);
