/* Another tool's output, as it was before a terminal, a launcher or a log collector had it. */
#pragma once

#include "base/error.h"

#include <string.h>

#define LOG_LIMIT ((size_t)1 << 30)

/* Valid UTF-8 with LF line ends, and without colours or line prefixes, or NULL if that is past the limit.
 * The caller frees it. */
char *log_clean(const char *bytes, size_t size);

/* Is told of each PREFIX that is dropped, from left to right. LINE counts from 0 in the cleaned text. */
typedef void PrefixSeen(void *data, size_t line, const char *prefix, size_t length);
char *log_clean_noting(const char *bytes, size_t size, PrefixSeen *seen, void *data);

/* Walks a text, which is whole again once lines_next has returned false. Start with { TEXT }. */
typedef struct {
    char *rest;
    char *text;  /* the current line */
    long number; /* from 1 */
    bool ended;  /* by a newline, so that it cannot have been cut */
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
