/* -f and -o, for the commands that write a report. */
#pragma once

#include "cli/common/command.h"

/* The two options, for a TYPE with the string members `format` and `output`. NAMES lists the formats in the
 * help, as in "text, html or json". */
// clang-format off
#define OUTPUT_OPTIONS(type, names) \
    { "format", 'f', OPTION_TEXT, offsetof(type, format), "FORMAT", \
      names " (default: by the ending of the output file, or else text)" }, \
    { "output", 'o', OPTION_TEXT, offsetof(type, output), "FILE", "Write to this file, not to standard output" }
// clang-format on

/* Returns the extension of the file name OUTPUT, with its dot, if it looks like that of a format. Otherwise,
 * or if OUTPUT is NULL, returns NULL. */
const char *output_ending(const char *output);

/* Returns the index in NAMES of the format that FORMAT names, or else that the extension of OUTPUT implies.
 * Either may be NULL. NAMES starts with the text format, and every other name is also its format's extension.
 * Returns -1 after printing an error. */
int output_choose_format(const char *const *names, const char *format, const char *output);

/* Writes TEXT to the file OUTPUT, or to standard output if that is NULL, and frees it. Returns EXIT_CODE, or
 * EXIT_USAGE if the file cannot be written. */
int output_deliver(char *text, const char *output, int exit_code);

/* Warns about each run that a history could not use. LEFT_OUT is an array of LeftOut. */
void output_warn_of_left_out(const GPtrArray *left_out);
