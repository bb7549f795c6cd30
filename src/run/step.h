/* Carries out one step: starts its members, holds them at the barrier, and records how they ended. */
#pragma once

#include "engine/engine.h"
#include "run/run.h"
#include "run/tuning.h"

typedef struct Live Live;

/* What steps need of the runner. */
typedef struct {
    Run *run;
    Session *session;
    /* From the main loop, once the step is in the journal and LIVE is about to be freed. TROUBLE is
     * NULL, or why the run cannot go on. */
    void (*finished)(Live *live, Step *step, const Error *trouble, void *data);
    void *data;
    Tuning *tuning; /* may be NULL */
} StepHost;

/* STEP has its "start" event in the record. */
Live *step_start(const StepHost *host, Step *step);

/* For a step that an earlier runner started. What cannot be taken over is recorded as interrupted. */
Live *step_adopt(const StepHost *host, Step *step);

/* Ends it as interrupted, unless it has all but finished. */
void step_interrupt(Live *live);

/* Records a step that could not be started, because of CAUSE. */
bool step_refuse(Run *run, Case *of, const Error *cause, Error **err);

/* Journals the start of OF's next step. */
Step *step_begin(Run *run, Case *of, bool warmup, Error **err);
