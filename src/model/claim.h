/* A verdict is made of claims. A run, an import, a check and a comparison each state what they set out to
 * show, and whether they showed it. Only claims_verdict turns claims into a verdict. docs/verdicts.md has the
 * rules. */
#pragma once

#include "base/pool.h"
#include "model/facts.h"

#include <stdbool.h>

/* From best to worst. */
typedef enum { VERDICT_PASS, VERDICT_INCONCLUSIVE, VERDICT_NOT_JUDGED, VERDICT_FAIL } Verdict;

const char *verdict_name(Verdict verdict);
int verdict_exit_code(Verdict verdict);

/* What a claim is about. */
typedef enum {
    ABOUT_COMPLETION, /* it ran to its end, with the right answer */
    ABOUT_HARDWARE,   /* it had the hardware that it asked for */
    ABOUT_GATE,       /* a min, a max or --fail-on-regression */
    ABOUT_SPEED,      /* a figure reaches its floor, or keeps up with its peers or its baseline */
    ABOUT_HEALTH,
} ClaimTopic;

/* In increasing order of their weight in a verdict. */
typedef enum {
    CLAIM_NOT_COVERED, /* nothing is claimed, and the report says so; it changes no verdict */
    CLAIM_HELD,
    CLAIM_UNDECIDED, /* the evidence is there, and too noisy */
    CLAIM_UNPROVEN,  /* evidence is missing, or the fault lies in the set-up */
    CLAIM_BROKEN,    /* the evidence is against the thing under test */
} ClaimState;

extern const char *const claim_topic_names[], *const claim_state_names[];

/* Reports merge claims that have the same text. So the text of a claim that is held, or not covered, should
 * not name its case or its node. */
typedef struct {
    ClaimTopic topic;
    ClaimState state;
    const char *text; /* a clause: what was shown, or else what went wrong or is missing */
    const char *hint; /* what to do next; may be NULL */
    /* it is a claim of the run, but counts only against the nodes that have the finding behind it */
    bool of_nodes;
} Claim;

/* Appends a copy of CLAIM, in POOL, to CLAIMS. Its texts are not copied. */
Claim *claims_add(GPtrArray *claims, Pool *pool, Claim claim);

/* How to add MORE runs to the run in DIR, in POOL. That is "seatrial resume DIR --runs 5", unless HEADER
 * shows a run that `resume` would refuse. */
const char *more_runs_remedy(const RunHeader *header, long more, const char *dir, Pool *pool);

/* "about 5 more runs would settle that: " and the remedy, in POOL. OF, such as " of each", follows "runs". If
 * MORE is 0, it says that no number of runs would. */
const char *more_runs_hint(const RunHeader *header, long more, const char *of, const char *dir, Pool *pool);

/* A pass needs at least one held claim, and no claim that is undecided, unproven or broken. If DECISIVE is
 * not NULL, it gets the first claim that gives the verdict, or NULL for a pass or if nothing was claimed. */
Verdict claims_verdict(const GPtrArray *claims, const Claim **decisive);
