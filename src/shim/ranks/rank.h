/* What a process does to become one rank. For children of the shim, which free nothing. */
#pragma once

#include <stdbool.h>

/* Sets a variable, and returns its text. */
const char *set_number(const char *name, int value);

/* Replaces MARK, a LATE_* of model/ranks.h, in ARGV and in the environment. */
void fill_in(char **argv, const char *mark, const char *value);

/* With APART its results and output go to a directory of its own, and so are not taken for rank 0's. */
void rank_become(char **argv, int rank, int local, bool apart);

/* Copies the end of what a rank has written apart to standard error. */
void rank_show_output(int rank);

/* Runs ARGV with no signal blocked, to die with its parent. Returns an errno. */
int rank_execute(char **argv);

/* A status from wait, as a shell would give it. */
int exit_code_of(int status);
