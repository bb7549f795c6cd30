/* The built-in workloads. Each NAME defines `const Builtin builtin_NAME` under workloads/. The runner knows
 * them only by these names. */
#pragma once

#define BUILTINS(X) X(track) X(risk) X(matmul) X(memory) X(collective)

/* A builtin's exit codes under seatrial. */
enum {
    BUILTIN_EXIT_WRONG = 1, /* a wrong answer, or a device that failed */
    BUILTIN_EXIT_SETUP = 2, /* its arguments, too little memory, or a library that is missing */
};

/* Before a builtin's name and arguments, checks what it can of those without looking at the machine. A
 * mistake is printed as {message, hint}. */
#define BUILTIN_VALIDATE "--validate"
