/* The kernel log as a person saved it, which becomes an item of a snapshot. */
#pragma once

#include <stdbool.h>

#define KEY_SAVED_LOG "saved log" /* it may be of several hosts and boots, and have other text among it */

/* Whether a rule matches any line from TEXT to END. */
bool kernel_log_has_match(const char *text, const char *end);
