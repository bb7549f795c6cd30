/* Carries out one step: starts its members, holds them at the barrier, and records how they ended. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"
#include "run/tuning.h"

typedef struct RunningStep RunningStep;

/* What steps need of the runner. */
typedef struct {
    Run *run;
    Session *session;
    /* From the main loop, once all its members have ended. The runner then owes it a steps_finish. */
    void (*over)(RunningStep *running, void *data);
    /* From steps_finish, once the step is in the journal and RUNNING is about to be freed. TROUBLE is
     * NULL, or why the run cannot go on. */
    void (*finished)(RunningStep *running, Step *step, const Error *trouble, void *data);
    void *data;
    Tuning *tuning; /* may be NULL */
} StepHost;

/* STEP has its "start" event in the record. */
RunningStep *step_start(const StepHost *host, Step *step);

/* For a step that an earlier runner started. What cannot be taken over is recorded as interrupted. */
RunningStep *step_adopt(const StepHost *host, Step *step);

/* Records the RunningSteps that are OVER, which have one host, with one wait for the disk between them. Only
 * then is anything of theirs cleaned up. */
void steps_finish(const GPtrArray *over);

/* Ends it as interrupted, unless it has all but finished. */
void step_interrupt(RunningStep *running);

/* Records a step that could not be started, because of CAUSE. */
bool step_refuse(Run *run, Case *bench_case, const Error *cause, Error **err);

/* Journals the start of BENCH_CASE's next step. */
Step *step_begin(Run *run, Case *bench_case, bool warmup, Error **err);
