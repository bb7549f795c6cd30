/* A frame is one message on an ssh connection. It is a line made of FRAME_MARK, a checksum, JSON, a tab, and
 * data in base64. A login script may print to the same stream, so lines without the mark are skipped, and the
 * checksum detects output in the middle of a frame. */
#pragma once

#include "base/data/json.h"

#define FRAME_MARK "@seatrial-ssh "

enum { FRAME_CHUNK = 48 << 10, FRAME_LONGEST = 64 << 20 };

typedef struct {
    const char *say; /* the kind of message, a SAY_ word; never NULL */
    json_t *head;
    char *data; /* followed by a NUL */
    size_t size;
} Frame;

void frame_clear(Frame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frame, frame_clear)

/* Takes the reference to HEAD, an object, which may be NULL. */
GBytes *frame_format(const char *say, json_t *head, const void *data, size_t size);

/* TEXT is what follows the mark. Returns false if it is damaged. */
bool frame_parse(char *text, Frame *frame);

/* Cuts a stream into lines. It starts as all zeros. */
typedef struct {
    GString *pending;
    size_t used, searched;
} LineReader;

/* Reads once from FD, which does not block. Returns false at its end. */
bool line_reader_fill(LineReader *reader, int fd);

/* The next whole line without its end, or NULL. It lasts until the next fill. */
char *line_reader_next(LineReader *reader);
void line_reader_clear(LineReader *reader);
