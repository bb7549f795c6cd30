/* The lines of a ticket that no tool printed: a shell's prompts, and the fences around blocks of code. */
#pragma once

#include <stdbool.h>

enum { PROMPT_LONGEST_NAME = 100 };

typedef struct {
    char host[PROMPT_LONGEST_NAME]; /* where its command ran: ssh's target, or else its own host. May be empty
                                     */
    char
        tool[PROMPT_LONGEST_NAME]; /* the first health tool that it runs, or else its command. May be empty */
    bool shows_health;             /* the command is one that shows the health of hardware */
    unsigned awaited;              /* a bit for each health tool in the line that should print something */
} Prompt;

/* False unless LINE, which has no indentation, is a prompt. */
bool prompt_read(const char *line, Prompt *prompt);

/* Returns whether PROMPT was still waiting for the output of TOOL, and ends that wait. */
bool prompt_take_awaited(Prompt *prompt, const char *tool);

bool line_is_fence(const char *line);
