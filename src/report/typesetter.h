/* The few elements of a document, so that one text can be written in several formats. Each escapes what it is
 * given. */
#pragma once

#include "model/chain.h"
#include "report/page.h"

typedef struct Typesetter Typesetter;

struct Typesetter {
    void (*heading)(Page *page, int level, const char *title); /* a section has the level 2 */
    void (*paragraph)(Page *page, const char *text);
    void (*list)(Page *page, const GPtrArray *items);
    void (*sheet)(Page *page, Sheet sheet);
    void (*code)(Page *page, const char *text);
    /* Writes the evidence against a suspect, below its heading. */
    void (*suspect_details)(Page *page, const Typesetter *typesetter, const Result *result,
                            const Suspect *suspect);
};

/* Writes all the evidence against a suspect, so that the document can go to a vendor by itself. */
void typeset_suspect_details(Page *page, const Typesetter *typesetter, const Result *result,
                             const Suspect *suspect);

/* The section on a comparison within the run, if it has one. */
void typeset_contrasts(Page *page, const Typesetter *typesetter, const Result *result);

/* The document on a run and its retests, below its opening. */
void typeset_chain(Page *page, const Typesetter *typesetter, const Chain *chain);
