/* The lines of a ticket that no tool printed: a shell's prompts, and the fences around blocks of code. */
#pragma once

#include <stdbool.h>

enum { PROMPT_LONGEST_NAME = 100 };

typedef struct {
    char host[PROMPT_LONGEST_NAME]; /* where its command ran: ssh's target, or else its own host. May be empty
                                     */
    char tool[PROMPT_LONGEST_NAME]; /* the command's name, without sudo or a folder. May be empty */
    bool shows_health;              /* the command is one that shows the health of hardware */
    bool may_be_silent;             /* it has a pipe, or asks for NVLinks, which a GPU need not have */
} Prompt;

/* False unless LINE, which has no indentation, is a prompt. */
bool prompt_read(const char *line, Prompt *prompt);

bool line_is_fence(const char *line);
