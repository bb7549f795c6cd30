/* Accounts for the lines of a paste that no PasteForm took, so that no evidence is silently ignored. All such
 * lines are listed as not covered. Two kinds also keep the check from passing: the output of a hardware
 * health tool, and a line that mentions trouble and was not written by a person. */
#pragma once

#include "check/saved/pastes.h"

typedef struct {
    long count, first; /* FIRST is the number of the first line */
} UnreadLines;

typedef struct {
    Paste *paste;
    const char *tool; /* the health tool that the last prompt ran, or NULL */

    /* The present paragraph. */
    GString *text;
    GArray *numbers; /* of long, for each of its lines */
    guint in_log;    /* how many of its first lines lie between lines of a log */
    bool after_log;  /* the paragraph has had a line of a log */
    /* It has had a log line with no time, so the kernel's other lines cannot be recognised. */
    bool untimed_log;

    UnreadLines output, loose,
        logged; /* Harmless lines: blocks of output, other text, and programs' lines in a log. */
} Unread;

Unread unread_begin(Paste *paste);
void unread_add(Unread *unread, const char *line, long number);
void unread_see_log(Unread *unread, bool timed); /* a line of the kernel's log came in between */
/* MESSAGE is what a program other than the kernel wrote in a log. STARTS is whether it opens a section. */
void unread_add_logged(Unread *unread, const char *message, long number, bool starts);
void unread_end_paragraph(Unread *unread);
void unread_end(Unread *unread);

bool unread_is_alarming(const char *line);  /* it explicitly names a fault */
bool unread_is_complaint(const char *line); /* it reports a failure, or a state that may be one */

/* If TEXT's last line breaks off inside a number, which would then read as a lower one, removes the line and
 * adds a finding. */
void unread_drop_broken_end(Paste *paste, char *text);
