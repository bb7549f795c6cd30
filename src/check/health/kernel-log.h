/* The kernel log as a person saved it, which becomes an item of a snapshot. */
#pragma once

#include <stdbool.h>

#define KEY_SAVED_LOG "saved log" /* it may be of several hosts and boots, and have other text among it */

/* Whether the line at START is the kernel's or the fabric manager's, or is one that a rule matches. */
bool kernel_log_has_line(const char *start);

/* Whether a rule matches any line of TEXT. */
bool kernel_log_has_match(const char *text);
