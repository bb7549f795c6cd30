/* A kernel log that a person saved or pasted. It is judged as one item of a snapshot. */
#pragma once

#include <stdbool.h>

#define KEY_SAVED_LOG "saved log" /* may cover several hosts and boots, and contain other text */

/* Whether a rule matches any line from TEXT to END. */
bool kernel_log_has_match(const char *text, const char *end);
