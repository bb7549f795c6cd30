/* The one place where the bytes of a file become text. They are UTF-8, or what their byte order mark says,
 * and the text is UTF-8 with LF line ends.
 *
 * seatrial-workload must not use this: ICU would bring a libstdc++ into the process that loads GPU drivers.
 */
#pragma once

#include "base/data/json.h"

#define SAVE_AS_UTF8 "save it as UTF-8"

/* These three read files that people write. An invalid byte is an error, which gives the file's name and the
 * line. */
char *text_decode(const char *name, const char *bytes, size_t size, Error **err);
char *file_read_text(const char *path, size_t limit, Error **err);
json_t *json_read_file(const char *path, size_t limit, Error **err);

/* Decodes what a program printed. An invalid byte must not lose the result, so it becomes U+FFFD. A NUL
 * becomes a space, and so does the no-break space that is common in output pasted from a web page. */
GString *output_decode(const char *bytes, size_t size);

/* As output_decode, for bytes that come in parts. */
typedef struct Decoder Decoder;

Decoder *decoder_new(void);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Appends to TEXT. The first part must have four bytes, enough for any byte order mark, or be the LAST. */
void decoder_feed(Decoder *decoder, const char *bytes, size_t size, bool last, GString *text);
