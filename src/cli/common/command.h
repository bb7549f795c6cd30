/* A subcommand of seatrial. main.c parses its options and handles --help. */
#pragma once

#include "base/args/options.h"
#include "base/problems.h"

enum { EXIT_FAIL = 1, EXIT_USAGE = 2, EXIT_NOT_JUDGED = 3 };

typedef struct Command {
    Usage usage;
    size_t options_size; /* the size of the structure that usage.options fills */
    int least, most;     /* the number of operands; a MOST of -1 means no limit */
    bool takes_rest;     /* whether "--" starts a command; if not, it only ends the options */
    int (*run)(const void *options, const Arguments *arguments); /* returns the exit code */
    const struct Command *const *actions; /* subcommands, named "NAME ACTION", in place of RUN */
} Command;

/* Prints on standard error. Unlike fprintf, it never blocks a run: see print-queue.h. */
void print_remark(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints ERROR with its hint on standard error, and returns EXIT_CODE. */
int print_error(const Error *error, int exit_code);
int print_usage_error(const char *hint, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints PROBLEMS in the order of their positions. Returns true if all are only warnings. */
bool print_problems(Problems *problems);

/* Prints TEXT on standard output, and frees it. main.c notices if that fails. */
void print_result(char *text);

/* Prints TEXT on standard error as lines of hep-score's log. */
void print_hep_score_log(const char *level, const char *text);

/* Whether to colour what goes to FD: it is a capable terminal, and NO_COLOR is not set. */
bool colour_wanted(int fd);
