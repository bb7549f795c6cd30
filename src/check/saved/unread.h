/* Accounts for the lines of a paste that no reader took, so that evidence never goes by in silence.
 *
 * Each is listed as not covered. One that comes from a tool that shows the health of hardware, or that speaks
 * of trouble and is no person's sentence, keeps the check from passing. */
#pragma once

#include "check/saved/pastes.h"

typedef struct {
    long count, first; /* the number of the first */
} UnreadLines;

typedef struct {
    Paste *paste;
    const char *tool; /* the health tool that the last prompt ran, or NULL */

    /* The present paragraph. */
    GString *text;
    GArray *numbers;  /* of long, for each of its lines */
    guint in_log;     /* how many of its first lines lie between the lines of a log */
    bool after_log;   /* a line of a log came in it */
    bool untimed_log; /* one without a time did, so that the kernel's other lines cannot be told apart */

    UnreadLines output, loose,
        logged; /* harmless: blocks of output, other text, and programs' lines in a log */
} Unread;

Unread unread_begin(Paste *paste);
void unread_add(Unread *unread, const char *line, long number);
void unread_see_log(Unread *unread, bool timed); /* a line of the kernel's log came in between */
/* MESSAGE is what a program other than the kernel wrote in a log. STARTS is whether it opens a section. */
void unread_add_logged(Unread *unread, const char *message, long number, bool starts);
void unread_end_paragraph(Unread *unread);
void unread_end(Unread *unread);

bool unread_is_alarming(const char *line);  /* it names a fault in so many words */
bool unread_is_complaint(const char *line); /* likewise, but nvidia-smi's report may have it as its own */

/* Takes off TEXT a last line that breaks off in a figure, which would read as a lower one, and says so. */
void unread_drop_broken_end(Paste *paste, char *text);
