/* -f and -o, for the commands that write a report. */
#pragma once

#include "cli/common/command.h"

/* For a TYPE with the texts `format` and `output`. NAMES is for the help, as in "text, html or json". */
// clang-format off
#define OUTPUT_OPTIONS(type, names) \
    { "format", 'f', OPTION_TEXT, offsetof(type, format), "FORMAT", \
      names " (default: as the output's name ends, or else text)" }, \
    { "output", 'o', OPTION_TEXT, offsetof(type, output), "FILE", "Write it there, not to standard output" }
// clang-format on

/* The ending of OUTPUT, which may be NULL, with its dot. NULL unless it looks like that of some format. */
const char *output_ending(const char *output);

/* The index among NAMES of the format that FORMAT or else OUTPUT asks for; either may be NULL. The first is
 * the text, and each other's files end with its name. Returns -1 after printing why there is none. */
int output_choose_format(const char *const *names, const char *format, const char *output);

/* Takes TEXT, and returns EXIT_CODE unless it cannot be written. A NULL OUTPUT is standard output. */
int output_deliver(char *text, const char *output, int exit_code);

/* LEFT_OUT is of LeftOut: the runs that are no part of a history. */
void output_warn_of_left_out(const GPtrArray *left_out);
