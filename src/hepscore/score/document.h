/* hep-score's result file. */
#pragma once

#include "hepscore/host.h"
#include "hepscore/score/score.h"

typedef struct {
    const HepHost *host;
    double started, ended; /* dates */
    bool replay;
    const Error *halt; /* why the run ended early, or NULL */
    json_t *warnings;  /* an array of text */
    json_t *extras;    /* more keys for the "seatrial" object */
} HepRunDetails;

/* Returns a version such as "1.5+seatrial.0.1.0": the release that is imitated, then seatrial's own. The
 * caller frees it. */
char *hep_version(HepRelease release);

/* The file's text, as JSON or as YAML. The caller frees it. */
char *hep_document(const HepScore *score, const HepRunDetails *circumstances, bool yaml);
