/* Finds the lines of a log that a rule matches, in one pass whatever the number of rules. */
#pragma once

#include "check/health/log-rules.h"

typedef struct {
    const LogRule *rule;
    const LogMeaning *meaning;
    LogLine line;
    char part[96]; /* empty if the line names none */
    int code;
} LogMatch;

/* Finds the first match from the line at *AT on, in a text that ends at END, and moves *AT past it. */
bool log_search(const char **at, const char *end, LogMatch *match);
