/* The built-in workloads. Each NAME defines `const Builtin builtin_NAME` under workloads/. The runner knows
 * only their names and revisions. */
#pragma once

#include <string.h>

/* Each row is X(NAME, REVISION, DIGEST). Raise REVISION whenever a change makes the workload faster or slower
 * on the same machine. DIGEST is of its timed sources, and tests/revisions checks it so that such a change
 * cannot go unnoticed. docs/revisions.md lists the steps. */
#define BUILTINS(X)                                                                                          \
    X(track, 2, "a2d5374e")                                                                                  \
    X(risk, 2, "aeec5fe8")                                                                                   \
    X(matmul, 1, "83d3b0d1")                                                                                 \
    X(memory, 1, "cda346be")                                                                                 \
    X(patterns, 1, "bb9b6503")                                                                               \
    X(copies, 1, "e339bd30")                                                                                 \
    X(collective, 1, "01018897")                                                                             \
    X(rdma, 1, "5041871f")

/* A result that states no revision counts as this one. */
enum { FIRST_REVISION = 1 };

/* This build's revision of the builtin NAME, or 0 if there is no such builtin. */
static inline int builtin_revision(const char *name)
{
#define RETURN_IF_NAMED(builtin, revision, digest)                                                           \
    if (strcmp(name, #builtin) == 0)                                                                         \
        return revision;
    BUILTINS(RETURN_IF_NAMED)
#undef RETURN_IF_NAMED
    return 0;
}

/* When seatrial sets this variable, a builtin's exit code says whose fault a failure was. Without it, the
 * code is 2 for anything that is found before the start, and 1 for any later failure. */
#define BUILTIN_FAULTS_VARIABLE "SEATRIAL_TELL_FAULTS"

enum {
    BUILTIN_EXIT_WRONG = 1, /* a wrong answer, or a device that failed */
    BUILTIN_EXIT_SETUP = 2, /* its arguments, too little memory, or a library that is missing */
};

/* With this option before its name, a builtin checks its arguments as far as it can without looking at the
 * machine, and runs nothing. It prints a mistake as {message, hint}. */
#define BUILTIN_VALIDATE "--validate"

/* How many threads a workload is to start, where that is not simply one for each CPU that it can use. */
#define THREADS_VARIABLE "SEATRIAL_THREADS"
