/* A program's man page and shell completion, from the tables that parse its options. */
#pragma once

#include "base/args/options.h"

typedef struct {
    const char *program, *summary;
    const char *more;        /* roff, for the sections that follow the commands */
    const GPtrArray *usages; /* of Usage. A name of two words is an action of the command before it */
    const Option *shared;    /* may be NULL */
} Manual;

/* KIND is "man", "bash" or "zsh". NULL for any other. */
char *manual_write(const Manual *manual, const char *kind);
