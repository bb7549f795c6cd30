/* Finds patterns in a log of any size and encoding, in bounded memory. */
#pragma once

#include "base/error.h"

GRegex *match_compile(const char *pattern, Error **err);

typedef struct {
    char *text; /* the pattern's first group, or the match itself if it has none; NULL if nothing matches */
    char *cut_from; /* a longer number of which TEXT is only a part, or NULL */
    bool percent;   /* a per cent sign follows TEXT */
} Match;

void match_clear(Match *match);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Match, match_clear)

/* Finds the last match in the last matching line of the file PATH. A carriage return also ends a line, and a
 * terminal's escape sequences are ignored. Fails if it meets a line that is too long to search. */
bool match_last(const char *path, const GRegex *regex, Match *match, Error **err);
