/* Sets up a process as one rank. These functions run in children of the shim that soon exec or exit, so they
 * free nothing. */
#pragma once

#include <stdbool.h>

/* Sets a variable, and returns its text. */
const char *set_number(const char *name, int value);

/* Replaces MARK, one of the LATE_* placeholders in model/ranks.h, with VALUE in ARGV and in the
 * environment. */
void fill_in(char **argv, const char *mark, const char *value);

/* Sets the rank's variables and placeholders. With APART, its results and output go to a directory of its
 * own, so that they are not mistaken for rank 0's. */
void rank_become(char **argv, int rank, int local, bool apart);

/* Copies the end of that rank's separate log to standard error. */
void rank_show_output(int rank);

/* Execs ARGV with no signal blocked, arranging for it to die with its parent. Returns an errno if that
 * fails. */
int rank_execute(char **argv);
