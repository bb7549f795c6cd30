/* A verdict is made of claims. A run, an import, a check and a comparison each state what they set out to
 * show and how that went, and claims_verdict alone turns that into a verdict. docs/verdicts.md has the rules.
 */
#pragma once

#include "base/pool.h"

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
    ABOUT_SPEED,      /* in a fleet, a figure is held to something */
    ABOUT_HEALTH,
} ClaimTopic;

/* From the least to the most that it weighs. */
typedef enum {
    CLAIM_NOT_COVERED, /* nothing is claimed, and the report says so; it changes no verdict */
    CLAIM_HELD,
    CLAIM_UNDECIDED, /* the evidence is there, and too noisy */
    CLAIM_UNPROVEN,  /* evidence is missing, or the fault lies in the set-up */
    CLAIM_BROKEN,    /* the evidence is against the thing under test */
} ClaimState;

extern const char *const claim_topic_names[], *const claim_state_names[];

/* Reports show claims that read alike as one, so the text of a claim that is held, or not covered, should
 * leave out which case or node makes it. */
typedef struct {
    ClaimTopic topic;
    ClaimState state;
    const char *text; /* a clause: what was shown, or else what went wrong or is missing */
    const char *hint; /* what to do next; may be NULL */
    bool of_nodes;    /* though it is the run's, it says nothing of a node that lacks the finding behind it */
} Claim;

/* Appends a copy of CLAIM, in POOL, to CLAIMS. Its texts are not copied. */
Claim *claims_add(GPtrArray *claims, Pool *pool, Claim claim);

/* A pass is a proof: it needs a claim that holds, and none that does not. If DECISIVE is not NULL it gets the
 * first claim to give the verdict, or NULL for a pass or if nothing was claimed. */
Verdict claims_verdict(const GPtrArray *claims, const Claim **decisive);
