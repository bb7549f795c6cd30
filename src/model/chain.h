/* A fleet's run and its retests, judged as one. fleet/chain.h makes it. */
#pragma once

#include "model/answers.h"

typedef struct {
    const Result *result;
    const char *dir;  /* as the user would type it */
    const char *flaw; /* why the passes of a retest prove nothing, or NULL */
    bool narrowed;    /* --nodes took nodes out of its teams, so that only its passes alone count */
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
    const char *why;  /* a clause, if it is neither */
    GPtrArray *parts; /* of PartHistory: those that were blamed, and any other that has changed */
} Sequel;

typedef struct {
    const ChainRun *run; /* the first to find it */
    const Suspect *suspect;
    GPtrArray *sequels;
    bool settled; /* it has been proven sound since it was last a suspect */
} Story;

typedef struct {
    GPtrArray *runs; /* of ChainRun, in the order in which they were run */
    GPtrArray *stories;
    Acceptance *acceptance;
    GPtrArray *mended; /* of names: the accepted nodes that it took a retest to accept */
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
