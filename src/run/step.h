/* Carries out one step. It starts the step's members, keeps them at a barrier until all are ready, and
 * records how they ended. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"
#include "run/tuning.h"

typedef struct RunningStep RunningStep;

/* What steps need of the runner. */
typedef struct {
    Run *run;
    Session *session;
    /* Called from the main loop once all the members have ended. The runner must then call steps_finish. */
    void (*over)(RunningStep *running, void *data);
    /* Called from steps_finish, once the step is in the journal and RUNNING is about to be freed. TROUBLE is
     * NULL, or the reason why the run cannot go on. */
    void (*finished)(RunningStep *running, Step *step, const Error *trouble, void *data);
    void *data;
    Tuning *tuning; /* may be NULL */
} StepHost;

/* STEP must come from step_begin. */
RunningStep *step_start(const StepHost *host, Step *step);

/* Takes over a step that an earlier runner started. Members that cannot be taken over are recorded as
 * interrupted. */
RunningStep *step_adopt(const StepHost *host, Step *step);

/* Records the RunningSteps in OVER, which must share one host, with a single sync of the journal. Only then
 * does it clean up after them. */
void steps_finish(const GPtrArray *over);

/* Ends the step as interrupted. An attempt that has already succeeded keeps its result. */
void step_interrupt(RunningStep *running);

/* Records a step that could not be started, because of CAUSE. */
bool step_refuse(Run *run, Case *bench_case, const Error *cause, Error **err);

/* Journals the start of BENCH_CASE's next step. */
Step *step_begin(Run *run, Case *bench_case, bool warmup, Error **err);
