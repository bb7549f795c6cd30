/* One invocation of hep-score mode, and the exit codes that it can end with. */
#pragma once

#include "hepscore/host.h"

enum {
    HEP_EXIT_INVALID = 1,
    HEP_EXIT_FAILED = 2,
    HEP_EXIT_UNREADABLE = 3,
    HEP_EXIT_NO_KEY = 4,
    HEP_EXIT_NO_REPLAY = 5,
    HEP_EXIT_NOT_DIRECTORY = 6,
    HEP_EXIT_NO_PERMISSION = 7,
};

/* Converts CODE, an exit code of 2.0, to that of RELEASE. Earlier releases have no code above 2. */
static inline int hep_exit_code(HepRelease release, int code)
{
    return release == HEP_2_0 || code <= HEP_EXIT_FAILED ? code : HEP_EXIT_INVALID;
}

/* Takes one message, which may have several lines. LEVEL is DEBUG, INFO, WARNING or ERROR. */
typedef void (*HepLogger)(const char *level, const char *text);

/* It is filled in from the command line, or from the journal of a run that is resumed. */
typedef struct {
    HepLogger log;
    const YamlNode *root; /* the config as it was written */
    HepChoices choices;
    const HepConfig *config;
    HepHost host;
    const char *outfile; /* absolute, or NULL */
    bool yaml, verbose, replay, unchecked;
    double timeout; /* 0 for none */
    double started;
    json_t *tags;        /* from the command line, or NULL */
    json_t *engine_args; /* the words added for each workload; NULL for a replay without a journal */
    json_t *warnings;    /* all that were logged */
    Pool *pool;
} HepJob;
