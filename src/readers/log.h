/* Restores another tool's output to what it printed, before a terminal, a launcher or a log collector changed
 * it. */
#pragma once

#include "base/error.h"

#include <string.h>

#define LOG_LIMIT ((size_t)1 << 30)

/* Called for each PREFIX that is dropped, from left to right. LINE counts from 0 in the cleaned text. */
typedef void PrefixSeen(void *data, size_t line, const char *prefix, size_t length);

/* Returns valid UTF-8 with LF line ends, and without colours or line prefixes. Returns NULL if that would
 * exceed LOG_LIMIT. The caller frees it. */
char *log_clean(const char *bytes, size_t size, PrefixSeen *seen, void *data);

/* An iterator over lines. Initialise it with { TEXT }. It changes the text as it goes, and has restored it
 * once lines_next returns false. */
typedef struct {
    char *rest;
    char *text;  /* the current line */
    long number; /* from 1 */
    bool ended;  /* it ends with a newline, so it was not cut short */
} Lines;

bool lines_next(Lines *lines);

typedef struct {
    const char *at;
    int length;
} Word;

/* The first MOST words of LINE. Returns how many. */
int line_words(const char *line, Word *words, int most);

/* What follows LABEL and any blanks in LINE, or NULL. */
const char *line_after(const char *line, const char *label);

/* The word after LABEL in LINE, which is empty if there is none. */
Word word_after(const char *line, const char *label);

/* NaN unless the whole word is a finite decimal number. */
double word_number(Word word);
int word_decimals(Word word); /* how many characters follow its point */

static inline bool word_is(Word word, const char *text)
{
    return (size_t)word.length == strlen(text) && memcmp(word.at, text, (size_t)word.length) == 0;
}
