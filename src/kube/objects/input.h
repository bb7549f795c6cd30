/* The text of a saved file, read a part at a time so that its size does not matter. */
#pragma once

#include "base/data/decode.h"

typedef struct {
    const char *name;
    GString *buffer; /* the text that has been read; what comes before AT has been taken */
    long line;       /* the number of the line that AT is in */
    size_t at;
    FILE *file; /* NULL once all of the text is in the buffer */
    Decoder *decoder;
    int failure; /* an errno, or 0 */
} SavedInput;

/* Reads until the buffer holds SIZE bytes that are not yet taken. False if there are not that many. */
bool input_has(SavedInput *input, size_t size);

/* The next line, with its line end, without taking it; NULL at the end. It lasts until the next call. */
const char *input_peek_line(SavedInput *input, size_t *size);

/* Takes SIZE bytes that the buffer holds. */
void input_take(SavedInput *input, size_t size);
