/* Accounts for the lines of a paste that no reader took, so that evidence never goes by in silence.
 *
 * A person's sentences are passed over. What looks like a tool's output is listed as not covered. If it comes
 * from a tool that shows the health of hardware, or speaks of trouble, it keeps the check from passing. */
#pragma once

#include "check/saved/pastes.h"

typedef struct {
    Paste *paste;
    const char *tool; /* the health tool that the last prompt ran, or NULL */

    /* The present paragraph. */
    GString *text;
    GArray *numbers;  /* of long, for each of its lines */
    guint in_log;     /* how many of its first lines lie between the lines of a log */
    bool after_log;   /* a line of a log came in it */
    bool untimed_log; /* one without a time did, so that the kernel's other lines cannot be told apart */

    long others, first_other; /* how many lines of harmless output there were, and the number of the first */
} Unread;

Unread unread_begin(Paste *paste);
void unread_add(Unread *unread, const char *line, long number);
void unread_see_log(Unread *unread, bool timed); /* a line of the kernel's log came in between */
void unread_end_paragraph(Unread *unread);
void unread_end(Unread *unread);

bool unread_is_alarming(const char *line); /* it names a fault in so many words */
