/* What `seatrial check` found: for each node, how each layer of its stack stands. */
#pragma once

#include "model/result.h"

/* A node, or the cluster as a whole. */
typedef struct {
    Checkup *checkup;
    const char *name;
    Node node;           /* all unknown for the cluster */
    GPtrArray *findings; /* of Finding; by layer once the checkup is finished */
    Health health;       /* the worst of its findings */
    bool open;           /* a scheduler that is free to choose could put a workload here */
    int group;
} Subject;

struct Checkup {
    Subject *whole;
    GPtrArray *nodes; /* of Subject */
    Pool *pool;
    GStringChunk *texts;

    /* Once finished: */
    GPtrArray *groups; /* of arrays of nodes with the same findings; the worst first, then the largest */
    GPtrArray *claims; /* of Claim */
    Verdict verdict;
    const Finding *cause;   /* the finding in the lowest layer that decided a verdict other than pass */
    const Subject *culprit; /* the first subject that has CAUSE */
};

Checkup *checkup_new(void);
void checkup_free(Checkup *checkup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkup, checkup_free)

/* Adds NODE with the findings that it already has. NODE's pool must outlive the checkup. */
Subject *checkup_add_node(Checkup *checkup, const Node *node);
void checkup_finish(Checkup *checkup);

/* Records that the verdict does not cover WHAT. Call this after checkup_finish. */
void checkup_leave_out(Checkup *checkup, const char *what);

/* The text may come from a cluster or a file: it is made into one printable line. */
void subject_note(Subject *subject, Layer layer, Health health, const char *format, ...) G_GNUC_PRINTF(4, 5);
void subject_hint(Subject *subject, const char *format, ...) G_GNUC_PRINTF(2, 3); /* for the last note */
void subject_refuse(Subject *subject, Refusal refusal);                           /* for the last note */
void subject_note_error(Subject *subject, Layer layer, Health health, const Error *error);
void subject_note_all(Subject *subject, const GPtrArray *findings);

/* Whether LAYER has a finding of at least HEALTH. */
bool subject_has(const Subject *subject, Layer layer, Health health);

/* The names of the nodes that have a finding with the same message as FINDING. The caller frees the array. */
GPtrArray *checkup_nodes_with(const Checkup *checkup, const Finding *finding);
