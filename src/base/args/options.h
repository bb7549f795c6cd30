/* Parses command lines. One table row for each option gives its parsing, its default and its help. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

#include <stddef.h>

typedef enum {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char *, into argv */
    OPTION_LIST,     /* GPtrArray * of text, NULL if never given; may be repeated */
    OPTION_WORDS,    /* as OPTION_LIST, but takes every word up to the next option */
    OPTION_COUNT,    /* long, from .min to .max */
    OPTION_DURATION, /* double, in seconds */
} OptionKind;

typedef struct {
    const char *name;
    char letter; /* or 0 */
    OptionKind kind;
    size_t offset;
    const char *value; /* what the help calls the value, such as "DIR" */
    const char *help;  /* NULL hides the option */
    const char *fallback;
    long min, max;
} Option;

typedef struct {
    const char *name;
    const char *operands;  /* "[SUITE] [-- COMMAND...]" */
    const char *summary;   /* one line, for lists of commands */
    const char *about;     /* a longer description, or NULL */
    const Option *options; /* ends with { 0 }; may be NULL */
    const char *examples;  /* lines, printed as they are */
    bool abbreviations;    /* whether a unique prefix stands for a long option */
} Usage;

/* A table and the structure that it fills. */
typedef struct {
    const Option *options;
    void *values;
} OptionSet;

typedef struct {
    GPtrArray *operands; /* of text, before any "--" */
    char **rest;         /* what follows "--", or NULL */
    bool help;
    Pool *pool;
} Arguments;

void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* Reads ARGV, which has no program name, into zeroed VALUES and ARGUMENTS. SHARED, which may be NULL, is
 * a second table that several commands have in common. */
bool options_parse(const Usage *usage, void *values, const OptionSet *shared, char **argv,
                   Arguments *arguments, Error **err);

/* Returns the Options that the help lists: those of USAGE and SHARED that are not hidden, and --help. */
GPtrArray *options_shown(const Usage *usage, const Option *shared, Pool *pool);

/* The text of PROGRAM NAME --help. SHARED may be NULL. */
char *options_help(const char *program, const Usage *usage, const Option *shared);

/* Turns a list of names, such as ENGINES, into the start of a help text: "native, podman, ". */
#define LISTED(name, ...) #name ", "
