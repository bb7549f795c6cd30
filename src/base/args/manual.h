/* Generates a program's man page and shell completion from the tables that parse its options. */
#pragma once

#include "base/args/options.h"

typedef struct {
    const char *program, *summary;
    const char *more; /* roff, for the sections that follow the commands */
    /* The commands, as Usage. A name of two words, such as "image build", is a subcommand of the first
     * word. */
    const GPtrArray *usages;
    const Option *shared; /* may be NULL */
} Manual;

/* Returns the text of that KIND, which is "man", "bash" or "zsh". Returns NULL for any other kind. */
char *manual_write(const Manual *manual, const char *kind);
