/* A fleet's run and its retests, judged as one. fleet/chain.h makes it. */
#pragma once

#include "model/answers.h"

typedef struct {
    const Result *result;
    const char *dir;  /* as the user would type it */
    const char *flaw; /* why this retest's passes prove nothing, or NULL */
    bool narrowed;    /* --nodes made its teams smaller, so only its passes on single nodes count */
} ChainRun;

/* A part of a suspect node, and what a retest found in its place. */
typedef struct {
    const Part *before;
    const Part *after; /* NULL if nothing is there */
    bool known;        /* both have a serial number or a UUID to compare */
    bool changed;
} PartHistory;

/* What one retest showed of a suspect. */
typedef struct {
    const ChainRun *run;
    const Suspect *again; /* NULL unless it was a suspect there too */
    bool passed;
    const char *why;  /* why it was not cleared, if it neither passed nor was a suspect again */
    GPtrArray *parts; /* of PartHistory: those that were blamed, and any other that has changed */
} RetestOutcome;

/* One suspect, from the run that found it through each retest. */
typedef struct {
    const ChainRun *run; /* the first run in which it was a suspect */
    const Suspect *suspect;
    GPtrArray *outcomes; /* of RetestOutcome */
    bool settled;        /* it has been proven sound since it was last a suspect */
} Story;

typedef struct {
    GPtrArray *runs; /* of ChainRun, in the order in which they were run */
    GPtrArray *stories;
    Acceptance *acceptance;
    GPtrArray *accepted_on_retest; /* of names: the nodes that were accepted only after a retest */
    GPtrArray *claims;
    Verdict verdict;
} Chain;

static inline const ChainRun *chain_first(const Chain *chain)
{
    return chain->runs->pdata[0];
}

static inline const ChainRun *chain_last(const Chain *chain)
{
    return chain->runs->pdata[chain->runs->len - 1];
}
