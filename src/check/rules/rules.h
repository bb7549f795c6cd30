/* The rules of `seatrial check`. They see only facts, and so judge a live system and a saved one alike. */
#pragma once

#include "model/checkup.h"
#include "model/survey.h"

typedef struct {
    const SuiteNeeds *needs; /* with `each_gpu: auto` settled */
    const Survey *survey;
    bool before_run;  /* a run follows, which finds out for itself what it cannot get */
    bool gpus_asked;  /* the suite asks for GPUs */
    bool gpus_matter; /* the suite asks for GPUs, or there is no suite */
} RuleInput;

/* Whether a check with NEEDS covers NODE. */
bool rules_are_about(const Survey *survey, const SuiteNeeds *needs, const Node *node);

/* Adds NODE, which is known only from its snapshots, and judges just what those show. */
Subject *rules_judge_inside(Checkup *checkup, const Node *node, const SuiteNeeds *needs);

/* Adds the survey's nodes and findings to CHECKUP. */
void rules_judge(Checkup *checkup, const Survey *survey, const SuiteNeeds *needs, bool before_run);
